import { max, range as steps } from "d3-array";
import type { Backtest } from "../backtest/result.ts";
import { scoreOf } from "../backtest/simulation/score.ts";
import { outcomeOf, timelineOf } from "../backtest/trial.ts";
import type { Reason } from "../floor/reasons.ts";
import { MINUTE_MS } from "../time.ts";

/** The floor rose at one or more ticks in a row. This is what happened in the hour after the first. */
export interface Raise {
  timeMs: number;
  from: number;
  to: number;
  reason: Reason;
  /** When the new replicas that the peak needed were all ready. */
  readyMs: number | undefined;
  /** When demand first needed the last of them, or came closest to that. */
  peakMs: number;
  peakRps: number;
  /** The late share of that hour, with Forewarm and with the HPA alone. */
  late: number;
  lateAlone: number;
}

const WATCHED_MINUTES = 60;

/** `reasons` has the reason for Forewarm's floor at each tick. The HPA is the same with and without Forewarm. */
export function findRaises(backtest: Backtest, reasons: readonly Reason[]): Raise[] {
  const { traffic, range, target, today } = backtest;
  const ours = outcomeOf(backtest, "forewarm").present;
  const { floors } = ours.simulated;
  const [withFloor, alone] = [timelineOf(ours), timelineOf(today)];
  const rises = (tick: number): boolean => (floors[tick] ?? -1) > (floors[tick - 1] ?? Infinity);
  const timeOf = (minute: number): number => range.fromMs + minute * MINUTE_MS;
  const firstTicks = steps(floors.length - 1).filter((tick) => rises(tick) && !rises(tick - 1));
  return firstTicks.map((tick) => {
    let last = tick;
    while (rises(last + 1)) last++;
    const first = (tick * target.intervalMs) / MINUTE_MS;
    const end = Math.min(traffic.demand.length, first + WATCHED_MINUTES);
    const hour = traffic.demand.subarray(first, end);
    const peak = max(hour)!;
    const needed = Math.min(floors[last]!, Math.ceil(peak));
    const readyAfter = withFloor.ready.subarray(first, end).findIndex((ready) => ready >= needed);
    return {
      timeMs: timeOf(first),
      from: floors[tick - 1]!,
      to: floors[last]!,
      reason: reasons[tick]!,
      readyMs: readyAfter < 0 ? undefined : timeOf(first + readyAfter),
      peakMs: timeOf(first + hour.findIndex((demand) => demand > needed - 1 || demand === peak)),
      peakRps: peak * target.capacityRps,
      late: scoreOf(traffic, withFloor, first, end).late,
      lateAlone: scoreOf(traffic, alone, first, end).late,
    };
  });
}
