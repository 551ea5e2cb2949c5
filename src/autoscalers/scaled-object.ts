import { z } from "zod";
import type { Notice } from "../floor/reasons.ts";
import { type AutoscalerKind, blockedNotice, scaleDownWindowMs } from "./kind.ts";

const trigger = z.object({
  type: z.string(),
  metricType: z.string().default("AverageValue"),
  metadata: z.record(z.string(), z.coerce.string()).default({}),
});

const kedaObject = z.object({
  spec: z.object({
    scaleTargetRef: z.object({ apiVersion: z.string().optional(), kind: z.string().optional(), name: z.string() }),
    minReplicaCount: z.int().optional(),
    maxReplicaCount: z.int().default(100),
    idleReplicaCount: z.int().optional(),
    triggers: z.array(trigger).default([]),
    advanced: z
      .object({ horizontalPodAutoscalerConfig: z.object({ behavior: scaleDownWindowMs }).optional() })
      .optional(),
  }),
  status: z.object({ hpaName: z.string().optional() }).optional(),
});

function blockedBy(annotations: Record<string, string>, idleReplicaCount: number | undefined): Notice | undefined {
  const { "autoscaling.keda.sh/paused": paused, "autoscaling.keda.sh/paused-replicas": pausedReplicas } = annotations;
  // KEDA reads any value that is not a spelling of false as true.
  if (pausedReplicas !== undefined || (paused !== undefined && !/^(0|f|F|false|False|FALSE)$/.test(paused))) {
    return blockedNotice("keda-paused", "KEDA is paused", "Remove the autoscaling.keda.sh/paused annotations.");
  }
  if (idleReplicaCount === undefined) return undefined;
  return blockedNotice(
    "keda-idle",
    "idleReplicaCount is set and the triggers are idle",
    "Remove it, and use minReplicaCount: 0.",
  );
}

export const scaledObject: AutoscalerKind = {
  name: "ScaledObject",
  label: "ScaledObject",
  setting: "scaledObject",
  resource: { group: "keda.sh", version: "v1alpha1", plural: "scaledobjects" },
  floorPatch: (minReplicaCount) => ({ spec: { minReplicaCount } }),
  read(object) {
    const { spec, status } = kedaObject.parse(object);
    const { name, namespace, annotations } = object.metadata;
    const { apiVersion, kind, name: workloadName } = spec.scaleTargetRef;
    const cronTriggers = spec.triggers
      .filter(({ type }) => type === "cron")
      .map(({ metadata: { start = "", end = "", timezone = "UTC", desiredReplicas } }) => ({
        start,
        end,
        timezone,
        replicas: Number(desiredReplicas) || 0,
      }));
    const metrics = spec.triggers
      .filter(({ type }) => type !== "cron")
      .map(({ type, metricType, metadata }) => ({
        name: metadata.query ?? type,
        perReplica: metricType === "AverageValue" ? Number(metadata.threshold) || undefined : undefined,
      }));
    return {
      value: spec.minReplicaCount ?? null,
      lowest: 0,
      maximum: spec.maxReplicaCount,
      blocked: blockedBy(annotations, spec.idleReplicaCount),
      workload: { apiVersion: apiVersion || "apps/v1", kind: kind || "Deployment", namespace, name: workloadName },
      scaling: { metrics, cronTriggers, scaleDownWindowMs: spec.advanced?.horizontalPodAutoscalerConfig?.behavior },
      hpaName: status?.hpaName ?? `keda-hpa-${name}`,
    };
  },
};
