import { type Measurements, overlay, STEP_MS } from "../../learning/measurements.ts";
import type { DemandSource } from "../../target.ts";
import { DAY_MS } from "../../time.ts";

/** Names what samples are read from. Settings that only change how they are weighed are left out. */
export function sourceOf(demand: DemandSource | undefined): string {
  if (demand?.kind !== "model") return JSON.stringify({ query: demand?.query });
  const { models, labels, metricPrefix, arrivals, ownNamespaceOnly } = demand;
  const sortedLabels = Object.entries(labels).toSorted(([first], [second]) => first.localeCompare(second, "en"));
  return JSON.stringify({
    models: models.toSorted(),
    labels: sortedLabels,
    metricPrefix,
    arrivals,
    ownNamespaceOnly: ownNamespaceOnly || undefined,
  });
}

const STEPS_COMPARED = DAY_MS / STEP_MS;
// Retention may have removed part of the oldest step, and samples may have come late.
const AGREEING_SHARE = 0.95;

/**
 * A changed query starts a new history, unless it gives the same samples over the oldest day that both have. This
 * happens when a model is added to the list for a swap, which must not lose the weeks that Prometheus no longer keeps.
 */
export function carryOver(earlier: Measurements, fresh: Measurements): Measurements | undefined {
  const [before, now] = [overlay(fresh.startMs, fresh.length, [earlier]).columns.requests, fresh.columns.requests];
  const shared = [...(now?.keys() ?? [])]
    .filter((index) => (before?.[index] ?? NaN) + now![index]! > 0)
    .slice(0, STEPS_COMPARED);
  const agreeing = shared.filter((index) => before![index] === now![index]);
  return agreeing.length >= AGREEING_SHARE * STEPS_COMPARED
    ? overlay(fresh.startMs, fresh.length, [earlier, fresh])
    : undefined;
}
