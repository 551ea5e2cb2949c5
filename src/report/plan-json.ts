import { figuresOf } from "../journal/figures.ts";
import { isoTime } from "../time.ts";
import type { DayReport } from "./daily.ts";

/** Rates are in requests a second, and null where there is no forecast. */
export function planJson(result: DayReport): object {
  const { target: _target, history: _history, timeline, yesterday, lastMonth, ...summary } = result;
  return {
    ...summary,
    yesterday: yesterday && { ...yesterday, day: undefined, ticks: undefined, range: undefined },
    lastMonth: lastMonth && { name: lastMonth.name, ...figuresOf(lastMonth.days) },
    timeline: timeline.map(({ timeMs, expectedRps = null, upperRps = null, floor, reason, pool }) => ({
      time: isoTime(timeMs),
      expected: expectedRps,
      upper: upperRps,
      floor,
      reason,
      poolShortGpus: pool?.shortGpus,
    })),
  };
}
