import type { ForecastPoint } from "../forecast/contract.ts";
import type { Target } from "../target.ts";
import { DAY_MS } from "../time.ts";
import { dayAndTime } from "../wording.ts";
import { decide, type Situation, tickOf } from "../tick/decide.ts";
import { hasGap, type Outlook } from "./forecast-claim.ts";
import type { Notice, Reason } from "./reasons.ts";
import { afterChange } from "./autoscaler.ts";

export const PLAN_HORIZON_MS = DAY_MS;

export interface PlannedTick {
  timeMs: number;
  /** Absent where there is no forecast. */
  expectedRps?: number | undefined;
  upperRps?: number | undefined;
  floor: number;
  reason: Reason;
  /** Present when a cap keeps the floor below what is wanted. */
  cap?: Notice | undefined;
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
    const { floor, reason, change, notices } = decide({
      target,
      scaler,
      outlook: outlookAt(present.outlook, point),
      nowMs,
    });
    scaler = afterChange(scaler, change);
    const cap = notices.find(({ code }) => code.startsWith("capped-"));
    return { timeMs, expectedRps: point?.expectedRps, upperRps: point?.upperRps, floor, reason, cap };
  });
}

/** The first time in a plan at which a cap bites, told ahead of that time. */
export function firstCap(timeline: readonly PlannedTick[], { timezone }: Target): Notice | undefined {
  const { cap, timeMs = 0 } = timeline.find((tick) => tick.cap) ?? {};
  return cap && { code: cap.code, message: `At ${dayAndTime(timeMs, timezone)}: ${cap.message}` };
}
