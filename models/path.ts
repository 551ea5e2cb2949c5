import { type Calendar, type Estimate, type Observation, type StepRange, upperOf } from "./contract.ts";
import type { Season } from "./past-days.ts";
import { clamp, orElse, SLOW_HOURS } from "./statistics.ts";

/** Without new samples, a surge adds at most this share to the peaks that follow: about a third more demand. */
const CARRIED_SURGE = 0.15;

/** All that a path starts from. */
export interface Origin {
  calendar: Calendar;
  seasonAt: (step: number) => Season;
  newest: Observation;
  /** Whether the newest step is long past, so that no later tick will know more. */
  isStale: boolean;
  /** The forecast for the step that lies `horizon` steps after the newest. */
  horizon: number;
  estimate: Estimate;
  /** The usual spreads of a forecast one horizon ahead and of one a day ahead. */
  usualSpread: number;
  daySpread: number;
}

/** Its `spread` is the one that a tick will have by then, and `wideSpread` is the uncertainty as seen from now. */
export type StepEstimate = Estimate & { wideSpread: number };

/** The estimate for the step of a range that needs the most. */
export function busiestStep(origin: Origin, { from, to }: StepRange): StepEstimate {
  let busiest = estimateAt(origin, from);
  for (let step = from + 1; step <= to; step++) {
    const estimate = estimateAt(origin, step);
    if (upperOf(estimate) > upperOf(busiest)) busiest = estimate;
  }
  return busiest;
}

/** The daily profile plus a distance from it, which goes from the present one to the predicted one and then fades. */
function estimateAt(origin: Origin, step: number): StepEstimate {
  const { calendar, newest, horizon, estimate } = origin;
  const usualAt = (other: number): number => orElse(origin.seasonAt(other).usual, newest.value / newest.scale);
  const ahead = step - newest.step;
  const progress = Math.min(1, ahead / horizon);
  const scale = Math.sqrt(calendar.trafficAt(step));
  // The present distance from the profile may be an event's traffic that came early, so the two are never added.
  const usual = (ahead > horizon ? Math.min(scale, newest.scale) : newest.scale) * usualAt(step);
  const usualNow = newest.scale * usualAt(newest.step);
  const aboveNow = newest.value - usualNow;
  const aboveThen = estimate.centre - newest.scale * usualAt(newest.step + horizon);
  const kept = 0.5 ** (Math.max(0, ahead - horizon) / (SLOW_HOURS * calendar.stepsPerHour));
  let centre = Math.max(0, usual + kept * (aboveNow + progress * (aboveThen - aboveNow)));
  const near = estimate.spread * Math.sqrt(progress);
  let spread = kept * near + (1 - kept) * origin.usualSpread;
  const wideSpread = Math.max(spread, Math.sqrt(kept * near ** 2 + (1 - kept) * origin.daySpread ** 2));
  if (origin.isStale) {
    // Nothing shows that a surge has passed, so it falls only as the profile does. A dip is not believed.
    const held = newest.value - Math.max(0, usualNow - usual);
    centre = Math.max(usual + clamp(aboveNow, 0, CARRIED_SURGE * usual), held);
    spread = Math.max(near, (spread + wideSpread) / 2);
  }
  const announced = scale * usualAt(step);
  if (scale <= Math.min(1, newest.scale) || announced <= centre) return { centre, spread, wideSpread };
  const growth = Math.max(1, scale / newest.scale);
  return { centre: announced, spread: growth * spread, wideSpread: growth * wideSpread };
}
