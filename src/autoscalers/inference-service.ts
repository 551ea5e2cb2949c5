import { z } from "zod";
import type { Notice } from "../floor/reasons.ts";
import { type AutoscalerKind, kserveStopNotice, unsupported } from "./kind.ts";

const metric = z.looseObject({
  type: z.string(),
  resource: z.object({ name: z.string() }).optional(),
  external: z.object({ metric: z.object({ query: z.string().optional() }) }).optional(),
  podmetric: z.object({ metric: z.object({ query: z.string().optional() }) }).optional(),
});

const inferenceServiceObject = z.object({
  spec: z.object({
    predictor: z.object({
      minReplicas: z.int().optional(),
      maxReplicas: z.int().default(0),
      workerSpec: z.unknown().optional(),
      scaleMetric: z.string().default("cpu"),
      autoScaling: z.object({ metrics: z.array(metric).default([]) }).prefault({}),
    }),
  }),
  status: z.object({ deploymentMode: z.string().optional() }).prefault({}),
});

function refusalFor(
  mode: string | undefined,
  autoscalerClass: string,
  { maxReplicas, workerSpec }: z.output<typeof inferenceServiceObject>["spec"]["predictor"],
): Notice | undefined {
  if (mode !== "Standard" && mode !== "RawDeployment") {
    return unsupported(
      "Outside KServe's Standard mode, a change of minReplicas makes a new revision and restarts the model",
      "Use Standard mode",
    );
  }
  if (autoscalerClass === "external") {
    // KServe adopts an HPA that has its Deployment's name, and deletes it under this class.
    return unsupported(
      "With the autoscaler class external, KServe does not use minReplicas",
      "Point the target at your own HPA, whose name must differ from the Deployment's",
    );
  }
  if (autoscalerClass === "none" || workerSpec) {
    return unsupported(
      "This InferenceService has no autoscaler, so minReplicas is its replica count",
      "Use the autoscaler class hpa or keda, on single-node replicas",
    );
  }
  return maxReplicas > 0
    ? undefined
    : unsupported(
        "With no maxReplicas, KServe uses the floor as the maximum, so nothing could scale above it",
        "Set spec.predictor.maxReplicas",
      );
}

export const inferenceService: AutoscalerKind = {
  name: "InferenceService",
  label: "InferenceService",
  setting: "inferenceService",
  resource: { group: "serving.kserve.io", version: "v1beta1", plural: "inferenceservices" },
  // KServe copies them into the pod template, so each change would restart every replica.
  takesAnnotations: false,
  floorPatch: (minReplicas) => ({ spec: { predictor: { minReplicas } } }),
  read(object) {
    const {
      spec: { predictor },
      status,
    } = inferenceServiceObject.parse(object);
    const { name, namespace, annotations } = object.metadata;
    const autoscalerClass = annotations["serving.kserve.io/autoscalerClass"] ?? "hpa";
    const metrics = predictor.autoScaling.metrics.map(
      (each) => each.resource?.name ?? (each.external ?? each.podmetric)?.metric.query ?? each.type,
    );
    return {
      value: predictor.minReplicas ?? null,
      defaultValue: 1,
      lowest: autoscalerClass === "keda" ? 0 : 1,
      maximum: predictor.maxReplicas || Infinity,
      refusal: refusalFor(
        status.deploymentMode ?? annotations["serving.kserve.io/deploymentMode"],
        autoscalerClass,
        predictor,
      ),
      blocked: kserveStopNotice(annotations),
      workload: { apiVersion: "apps/v1", kind: "Deployment", namespace, name: `${name}-predictor` },
      scaling: { metrics: (metrics.length > 0 ? metrics : [predictor.scaleMetric]).map((each) => ({ name: each })) },
      hpaName: `${autoscalerClass === "keda" ? "keda-hpa-" : ""}${name}-predictor`,
    };
  },
};
