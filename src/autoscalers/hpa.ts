import { z } from "zod";
import {
  type AutoscalerKind,
  behavior,
  blockedNotice,
  scaleTargetRef,
  type KubernetesObject,
  type ParseQuantity,
} from "./kind.ts";

const AMOUNT_KEYS = ["averageUtilization", "averageValue", "value"] as const;
const amounts = z.looseObject(Object.fromEntries(AMOUNT_KEYS.map((key) => [key, z.coerce.string().optional()])));
const details = z.object({
  field: z.string(),
  name: z.string().optional(),
  metric: z.object({ name: z.string() }).optional(),
  target: amounts.optional(),
  current: amounts.optional(),
});

/** A metric has five possible types, and keeps its details in the field that is named after its type. */
const metric = z
  .looseObject({ type: z.string() })
  .transform(({ type, ...fields }): unknown => ({
    name: type,
    ...(Object.values(fields)[0] as object),
    field: Object.keys(fields)[0] ?? "",
  }))
  .pipe(details);

const hpaObject = z.object({
  spec: z.object({
    scaleTargetRef,
    minReplicas: z.int().optional(),
    maxReplicas: z.int(),
    metrics: z.array(metric).default([]),
    behavior,
  }),
  status: z
    .object({
      currentReplicas: z.int().default(0),
      currentMetrics: z.array(metric).nullish(),
      conditions: z
        .array(z.object({ type: z.string(), reason: z.string().default(""), message: z.string().default("") }))
        .default([]),
    })
    .prefault({}),
});

export const hpa: AutoscalerKind = {
  name: "HorizontalPodAutoscaler",
  label: "HPA",
  setting: "hpa",
  resource: { group: "autoscaling", version: "v2", plural: "horizontalpodautoscalers" },
  takesAnnotations: true,
  floorPatch: (minReplicas) => ({ spec: { minReplicas } }),

  read(object, parseQuantity) {
    const { spec, status } = hpaObject.parse(object);
    const { name, namespace } = object.metadata;
    const metrics = spec.metrics.map((each, index) => ({
      name: each.metric?.name ?? each.name ?? "",
      perReplica: parseQuantity(each.target?.averageValue ?? "") || undefined,
      thresholdPath: ["spec", "metrics", index, each.field, "target", "averageValue"],
    }));
    return {
      value: spec.minReplicas ?? null,
      lowest: 1,
      maximum: spec.maxReplicas,
      blocked: status.conditions.some(({ reason }) => reason === "ScalingDisabled")
        ? blockedNotice(
            "scaled-to-zero",
            "the workload is scaled to zero by hand",
            "Scale it to 1 so that the HPA takes over.",
          )
        : undefined,
      workload: { ...spec.scaleTargetRef, namespace },
      scaling: { metrics, ...spec.behavior },
      hpaName: name,
    };
  },
};

export interface HpaStatus {
  /** What the HPA would run with no floor. Its status shows only the count after limits, so this is calculated. */
  replicasByMetrics: number;
  /** The HPA's own message, if it cannot read its metrics. */
  metricFailure?: string | undefined;
}

export function readHpaStatus(object: KubernetesObject, parseQuantity: ParseQuantity): HpaStatus {
  const { spec, status } = hpaObject.parse(object);
  const wanted = spec.metrics.map(({ target }, index) => {
    const key = AMOUNT_KEYS.find((name) => target?.[name] !== undefined) ?? "value";
    const ratio =
      parseQuantity(status.currentMetrics?.[index]?.current?.[key] ?? "") / parseQuantity(target?.[key] ?? "");
    // The status rounds averages up to a thousandth, which must not count as one more replica.
    return Math.ceil(ratio * status.currentReplicas - 0.05) || 0;
  });
  const failure = status.conditions.find(({ type, reason }) => type === "ScalingActive" && reason.startsWith("Failed"));
  return { replicasByMetrics: Math.max(0, ...wanted), metricFailure: failure?.message };
}
