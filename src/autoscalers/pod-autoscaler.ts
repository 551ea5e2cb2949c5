import { z } from "zod";
import { type AutoscalerKind, blockedNotice, scaleTargetRef, unsupported } from "./kind.ts";

const podAutoscalerObject = z.object({
  spec: z.object({
    scaleTargetRef,

    minReplicas: z.int().optional(),
    maxReplicas: z.int(),

    metricsSources: z
      .array(z.object({ targetMetric: z.string(), targetValue: z.coerce.string().default("") }))
      .default([]),
  }),
  status: z
    .object({
      scheduledBounds: z
        .object({ activeSchedule: z.string().optional(), effectiveMinReplicas: z.int().optional() })
        .prefault({}),
    })
    .prefault({}),
});

export const podAutoscaler: AutoscalerKind = {
  name: "PodAutoscaler",
  label: "PodAutoscaler",
  setting: "podAutoscaler",
  resource: { group: "autoscaling.aibrix.ai", version: "v1alpha1", plural: "podautoscalers" },
  takesAnnotations: true,
  floorPatch: (minReplicas) => ({ spec: { minReplicas } }),
  read(object) {
    const { spec, status } = podAutoscalerObject.parse(object);
    const { name, namespace } = object.metadata;
    const { activeSchedule, effectiveMinReplicas = Infinity } = status.scheduledBounds;
    const isOverridden = activeSchedule && effectiveMinReplicas < (spec.minReplicas ?? 1);
    return {
      value: spec.minReplicas ?? null,
      defaultValue: 1,
      lowest: 1,
      maximum: spec.maxReplicas,
      refusalAtZero: unsupported(
        "AIBrix stops scaling a workload that has no replicas as soon as its floor is above zero",
        "Scale the workload to 1, and keep minReplicas at 1 or more",
      ),
      blocked: isOverridden
        ? blockedNotice(
            "unsupported-mode",
            `the AIBrix schedule "${activeSchedule}" replaces minReplicas`,
            "Move that schedule to Forewarm's config.",
          )
        : undefined,
      workload: { ...spec.scaleTargetRef, namespace },
      scaling: {
        metrics: spec.metricsSources.map(({ targetMetric, targetValue }, index) => ({
          name: targetMetric,
          perReplica: Number(targetValue) || undefined,
          thresholdPath: ["spec", "metricsSources", index, "targetValue"],
        })),
      },
      hpaName: `${name}-hpa`,
    };
  },
};
