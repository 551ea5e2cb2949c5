import type { V2MetricTarget, V2MetricValueStatus } from "@kubernetes/client-node";
import { quantityToScalar } from "@kubernetes/client-node/dist/util.js";
import type { Reaction } from "../floor/autoscaler.ts";
import { SECOND_MS } from "../time.ts";
import type { ScalerObject } from "./objects.ts";

type Sources<Source> = Partial<Record<"external" | "pods" | "object" | "resource" | "containerResource", Source>>;
type MetricSource = { target: V2MetricTarget; name?: string; metric?: { name: string } };

/** Whichever of its five kinds a metric is, the details sit in one field. */
function sourceOf<Source = MetricSource>(metric: Sources<NoInfer<Source>> | undefined): Source | undefined {
  return metric?.external ?? metric?.pods ?? metric?.object ?? metric?.resource ?? metric?.containerResource;
}

function amount(value: V2MetricValueStatus | undefined, key: keyof V2MetricValueStatus): number {
  return Number(quantityToScalar(String(value?.[key] ?? "")));
}

/** What the HPA would run with no floor, which its status does not say: it shows only the count after limits. */
export function replicasByMetrics({ spec, status }: ScalerObject): number {
  const wanted = (spec.metrics ?? []).map((metric, index) => {
    const target = sourceOf(metric)?.target;
    const key = (["averageUtilization", "averageValue", "value"] as const).find((name) => target?.[name] !== undefined);
    const current = sourceOf<{ current: V2MetricValueStatus }>(status?.currentMetrics?.[index])?.current;
    const ratio = key ? amount(current, key) / amount(target, key) : 0;
    // The status rounds averages up to a thousandth, which must not count as one more replica.
    return Math.ceil(ratio * (status?.currentReplicas ?? 0) - 0.05) || 0;
  });
  return Math.max(0, ...wanted);
}

export function reactionOf({ spec }: ScalerObject): Reaction {
  const metrics = (spec.metrics ?? []).map((metric) => {
    const source = sourceOf(metric);
    return {
      name: source?.metric?.name ?? source?.name ?? metric.type,
      perReplica: amount(source?.target, "averageValue") || undefined,
    };
  });
  const triggers = (spec.triggers ?? []).map(({ type, metricType = "AverageValue", metadata }) => ({
    name: metadata?.query ?? type,
    perReplica: metricType === "AverageValue" ? Number(metadata?.threshold) || undefined : undefined,
  }));
  const { behavior } = spec.advanced?.horizontalPodAutoscalerConfig ?? spec;
  const windowSeconds = behavior?.scaleDown?.stabilizationWindowSeconds;
  return {
    metrics: [...metrics, ...triggers],
    scaleDownWindowMs: windowSeconds === undefined ? undefined : windowSeconds * SECOND_MS,
  };
}
