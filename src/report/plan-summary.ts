import { max } from "d3-array";
import type { Reason } from "../floor/reasons.ts";
import type { Plan, PlannedTick } from "../floor/result.ts";
import { HOUR_MS } from "../time.ts";

/** A part of the day that is shown as one row. */
export interface Period {
  fromMs: number;
  lowestFloor: number;
  highestFloor: number;
  expectedRps: number | undefined;
  upperRps: number | undefined;
  reason: Reason;
}

const MAX_PERIODS = 14;

function summarise(ticks: PlannedTick[]): Period {
  const floors = ticks.map(({ floor }) => floor);
  const highestFloor = Math.max(...floors);
  return {
    fromMs: ticks[0]!.timeMs,
    lowestFloor: Math.min(...floors),
    highestFloor,
    expectedRps: max(ticks, ({ expectedRps }) => expectedRps),
    upperRps: max(ticks, ({ upperRps }) => upperRps),
    reason: ticks[floors.indexOf(highestFloor)]!.reason,
  };
}

/** How much detail is lost by showing these ticks as one row. */
function squaredError(ticks: PlannedTick[]): number {
  const mean = ticks.reduce((sum, { floor }) => sum + floor, 0) / ticks.length;
  return ticks.reduce((sum, { floor }) => sum + (floor - mean) ** 2, 0);
}

/** A row for each floor. If there are too many, the most similar neighbours are merged, so large changes keep their times. */
export function periodsOf(timeline: PlannedTick[], limit = MAX_PERIODS): Period[] {
  const starts = timeline.flatMap(({ floor }, index) => (floor === timeline[index - 1]?.floor ? [] : [index]));
  const groups = starts.map((start, index) => timeline.slice(start, starts[index + 1]));
  while (groups.length > limit) {
    const costs = groups
      .slice(1)
      .map(
        (next, index) => squaredError([...groups[index]!, ...next]) - squaredError(groups[index]!) - squaredError(next),
      );
    const cheapest = costs.indexOf(Math.min(...costs));
    groups.splice(cheapest, 2, [...groups[cheapest]!, ...groups[cheapest + 1]!]);
  }
  return groups.map(summarise);
}

export function floorReplicaHours({ timeline, target }: Plan): number {
  return (timeline.reduce((sum, { floor }) => sum + floor, 0) * target.intervalMs) / HOUR_MS;
}

export function floorRange({ lowestFloor, highestFloor }: Period): string {
  return lowestFloor === highestFloor ? String(lowestFloor) : `${lowestFloor}-${highestFloor}`;
}
