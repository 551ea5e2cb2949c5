import { z } from "zod";
import type { Notice } from "../floor/reasons.ts";
import { type AutoscalerKind, behavior, blockedNotice, scaleTargetRef, idleReplicasNotice } from "./kind.ts";

const trigger = z.object({
  type: z.string(),
  metricType: z.string().default("AverageValue"),
  metadata: z.record(z.string(), z.coerce.string()).default({}),
});

const kedaObject = z.object({
  spec: z.object({
    scaleTargetRef,
    minReplicaCount: z.int().optional(),
    maxReplicaCount: z.int().default(100),
    idleReplicaCount: z.int().optional(),
    triggers: z.array(trigger).default([]),
    advanced: z
      .object({
        horizontalPodAutoscalerConfig: z.object({ behavior }).prefault({}),
        scalingModifiers: z.object({ formula: z.string().optional() }).optional(),
      })
      .prefault({}),
  }),
  status: z
    .object({
      hpaName: z.string().optional(),
      conditions: z
        .array(z.object({ type: z.string(), status: z.string(), reason: z.string().default("") }))
        .default([]),
      health: z.record(z.string(), z.object({ status: z.string().optional() })).default({}),
    })
    .prefault({}),
});

/** KEDA reads any value that is not a spelling of false as true. */
function isSet(annotations: Record<string, string>, name: string): boolean {
  return !/^(0|f|F|false|False|FALSE)$/.test(annotations[`autoscaling.keda.sh/${name}`] ?? "false");
}

function pauseNotice(annotations: Record<string, string>): Notice | undefined {
  if (!isSet(annotations, "paused") && !("autoscaling.keda.sh/paused-replicas" in annotations)) return undefined;
  return blockedNotice("keda-paused", "KEDA is paused", "Remove the autoscaling.keda.sh/paused annotations.");
}

/** The floor still works under these two pauses, but the HPA does only half of its job. */
function oneWayPauses(annotations: Record<string, string>): Notice[] {
  const effects = {
    "scale-in": "replicas that a higher floor starts keep running after the floor falls",
    "scale-out": "no replicas are added above the floor when demand passes the forecast",
  };
  return (["scale-in", "scale-out"] as const)
    .filter((direction) => isSet(annotations, `paused-${direction}`))
    .map((direction) => ({
      code: `keda-${direction}-paused`,
      message: `KEDA's ${direction} is paused, so ${effects[direction]}. Remove the annotation autoscaling.keda.sh/paused-${direction}.`,
    }));
}

function failingTriggerNotice({ conditions, health }: z.output<typeof kedaObject>["status"]): Notice | undefined {
  const isActive = conditions.some(({ type, status }) => type === "Active" && status === "True");
  const isFailing =
    conditions.some(({ reason }) => reason.endsWith("TriggerError")) ||
    Object.values(health).some(({ status }) => status === "Failing");
  if (isActive || !isFailing) return undefined;
  return blockedNotice(
    "keda-trigger-failing",
    "the workload is at zero and a KEDA trigger is failing",
    "Fix the trigger; the object's Events show its error.",
  );
}

export const scaledObject: AutoscalerKind = {
  name: "ScaledObject",
  label: "ScaledObject",
  setting: "scaledObject",
  resource: { group: "keda.sh", version: "v1alpha1", plural: "scaledobjects" },
  takesAnnotations: true,
  floorPatch: (minReplicaCount) => ({ spec: { minReplicaCount } }),
  read(object) {
    const { spec, status } = kedaObject.parse(object);
    const { name, namespace, annotations } = object.metadata;

    const { scaleDownWindowMs, otherRules } = spec.advanced.horizontalPodAutoscalerConfig.behavior;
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
      .map((each) => ({
        name: each.metadata.query ?? each.type,
        thresholdPath: ["spec", "triggers", spec.triggers.indexOf(each), "metadata", "threshold"],
        perReplica: each.metricType === "AverageValue" ? Number(each.metadata.threshold) || undefined : undefined,
      }));
    return {
      value: spec.minReplicaCount ?? null,
      lowest: 0,
      maximum: spec.maxReplicaCount,
      blocked: pauseNotice(annotations) ?? idleReplicasNotice(spec.idleReplicaCount),
      blockedAtZero: failingTriggerNotice(status),
      notices: oneWayPauses(annotations),
      workload: { ...spec.scaleTargetRef, namespace },
      scaling: {
        metrics,
        cronTriggers,
        scaleDownWindowMs,
        otherRules: [...otherRules, ...(spec.advanced.scalingModifiers?.formula ? ["advanced.scalingModifiers"] : [])],
      },
      hpaName: status.hpaName ?? `keda-hpa-${name}`,
    };
  },
};
