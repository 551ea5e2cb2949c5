import type { ForecastPoint } from "../forecast/contract.ts";
import { DAY_MS } from "../time.ts";
import { decide, type Situation, tickOf } from "./decide.ts";
import { hasGap, type Outlook } from "./demand.ts";
import type { Reason } from "./reasons.ts";
import { afterChange } from "./scaler.ts";

export const PLAN_HORIZON_MS = DAY_MS;

export interface PlannedTick {
  timeMs: number;
  /** Absent where there is no forecast. */
  expectedRps?: number | undefined;
  upperRps?: number | undefined;
  floor: number;
  reason: Reason;
}

/** Samples are assumed to keep coming if they come now, and to stay away if they do not. */
function outlookAt(present: Outlook, point: ForecastPoint | undefined): Outlook {
  if (present.kind !== "forecast" || !point || point.timeMs === present.forecast.timeMs) return present;
  const { forecast, stepMs } = present;
  const load = hasGap(forecast, stepMs) ? forecast.load : { ...forecast.load, timeMs: point.timeMs };
  return { ...present, forecast: { ...forecast, ...point, cause: "demand", load } };
}

/** The coming day's decisions, as far as they can be seen from now. */
export function planTimeline(present: Situation, points: readonly ForecastPoint[] = []): PlannedTick[] {
  const { target } = present;
  const firstMs = tickOf(target, present.nowMs);
  let { scaler } = present;
  return Array.from({ length: Math.ceil(PLAN_HORIZON_MS / target.intervalMs) }, (_, index) => {
    const timeMs = firstMs + index * target.intervalMs;
    const point = points[index];
    const nowMs = Math.max(timeMs, present.nowMs);
    const { floor, reason, change } = decide({ target, scaler, outlook: outlookAt(present.outlook, point), nowMs });
    scaler = afterChange(scaler, change);
    return { timeMs, expectedRps: point?.expectedRps, upperRps: point?.upperRps, floor, reason };
  });
}
