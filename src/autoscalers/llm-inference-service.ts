import { z } from "zod";
import type { Scaling } from "../floor/autoscaler.ts";
import { type AutoscalerKind, idleReplicasNotice, kserveStopNotice, unsupported } from "./kind.ts";

const keda = z
  .object({
    idleReplicaCount: z.int().optional(),
    triggers: z
      .array(z.object({ type: z.string(), metadata: z.object({ query: z.string().optional() }).optional() }))
      .default([]),
  })
  .optional();

const llmInferenceServiceObject = z.object({
  spec: z.object({
    worker: z.unknown().optional(),
    scaling: z
      .object({ minReplicas: z.int().optional(), maxReplicas: z.int(), keda, wva: z.object({ keda }).optional() })
      .optional(),
  }),
});

/** Without KEDA triggers of its own, it follows the Workload Variant Autoscaler. */
function metricsOf(settings: z.output<typeof keda>): Scaling["metrics"] {
  return (
    settings?.triggers.map(({ type, metadata }) => ({ name: metadata?.query ?? type })) ?? [
      { name: "wva_desired_replicas" },
    ]
  );
}

export const llmInferenceService: AutoscalerKind = {
  name: "LLMInferenceService",
  label: "LLMInferenceService",
  setting: "llmInferenceService",
  resource: { group: "serving.kserve.io", version: "v1alpha2", plural: "llminferenceservices" },
  takesAnnotations: true,
  floorPatch: (minReplicas) => ({ spec: { scaling: { minReplicas } } }),
  read(object) {
    const { scaling, worker } = llmInferenceServiceObject.parse(object).spec;
    const { name, namespace, annotations } = object.metadata;
    const kedaSettings = scaling?.keda ?? scaling?.wva?.keda;
    return {
      value: scaling?.minReplicas ?? null,
      defaultValue: 1,
      lowest: 1,
      maximum: scaling?.maxReplicas ?? Infinity,
      refusal: scaling
        ? undefined
        : unsupported("This LLMInferenceService has no spec.scaling, so it has no autoscaler", "Add spec.scaling"),
      blocked: kserveStopNotice(annotations) ?? idleReplicasNotice(kedaSettings?.idleReplicaCount),
      workload: worker
        ? { apiVersion: "leaderworkerset.x-k8s.io/v1", kind: "LeaderWorkerSet", namespace, name: `${name}-kserve-mn` }
        : { apiVersion: "apps/v1", kind: "Deployment", namespace, name: `${name}-kserve` },
      scaling: { metrics: metricsOf(scaling?.keda) },
      hpaName: kedaSettings ? `keda-hpa-${name}-kserve-keda` : `${name}-kserve-hpa`,
    };
  },
};
