import { bisectRight, greatest, sum } from "d3-array";
import { alignDown, DAY_MS, MINUTE_MS } from "../../time.ts";
import type { Scenario } from "../scenario.ts";
import { trafficIn } from "../simulation/traffic.ts";

const LEARNED_FROM_MS = 28 * DAY_MS;

/** The known demand of each minute before the replay, in replicas, from lowest to highest. */
function pastDemand({ series, target, range }: Scenario): Float64Array {
  const fromMs = Math.min(range.fromMs, Math.max(alignDown(series.startMs, MINUTE_MS), range.fromMs - LEARNED_FROM_MS));
  const { demand } = trafficIn(series, target.capacityRps, { fromMs, toMs: range.fromMs });
  return demand.filter((value) => !Number.isNaN(value)).toSorted();
}

/**
 * Returns a function that divides a number of GPUs into a fixed replica count for each target. Each further replica
 * goes to the target that would have used it most often before the replay, weighted by priority.
 */
export function fixedSplitter(scenarios: readonly Scenario[]): (gpus: number) => number[] {
  const pasts = scenarios.map(pastDemand);
  return (gpus) => {
    const shares = scenarios.map(({ target, resting, maximum }, index) => ({
      past: pasts[index]!,
      priority: target.priority,
      size: target.gpusPerReplica ?? 1,
      replicas: Math.max(1, resting),
      // More than twice the past peak would only make the split look expensive.
      most: Math.min(maximum, 2 * (pasts[index]!.at(-1) ?? 0)),
    }));
    // The second term is less than one minute's use. It decides between targets that never needed another replica.
    const use = ({ past, priority, replicas }: (typeof shares)[number]): number =>
      (priority * (past.length - bisectRight(past, replicas) + Math.min(1, past.at(-1)! / replicas))) / past.length;
    for (let free = gpus - sum(shares, ({ size, replicas }) => size * replicas); ;) {
      const next = greatest(
        shares.filter(({ size, replicas, most }) => size <= free && replicas < most),
        use,
      );
      if (!next) return shares.map(({ replicas }) => replicas);
      next.replicas++;
      free -= next.size;
    }
  };
}
