import { decide, tickOf } from "../src/tick/decide.ts";
import { statusOf } from "../src/floor/reasons.ts";
import { type Plan, type TargetResult, withNotices } from "../src/floor/result.ts";
import type { Scaler } from "../src/floor/autoscaler.ts";
import { userValueOf } from "../src/floor/ownership.ts";
import { PLAN_HORIZON_MS, planTimeline } from "../src/floor/timeline.ts";
import type { Target } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { basisOf, warmUpNotices } from "./explain.ts";
import { lookAt } from "./look.ts";
import { type Reading, readOutlook } from "./outlook.ts";
import type { ReadingServices } from "../src/tick/services.ts";

/** What the object records now says nothing about an earlier time, except for the user's own value. */
function asOf(scaler: Scaler, tickMs: number): Scaler {
  if (!scaler.record || scaler.record.tickMs <= tickMs) return scaler;
  return { ...scaler, value: userValueOf(scaler), record: undefined, pin: undefined };
}

export function planFrom(reading: Reading, scaler: Scaler, nowMs: number): Plan {
  const { target, outlook, forecaster, history } = reading;
  const tickMs = tickOf(target, nowMs);
  const situation = { target, scaler: asOf(scaler, tickMs), outlook, nowMs, notices: reading.notices };
  const { floor, reason, message, notices } = decide(situation);
  const timeline = planTimeline(situation, forecaster?.ahead(tickMs, PLAN_HORIZON_MS));
  const result = { name: target.name, status: statusOf(notices), floor, reason, message, notices };
  return {
    ...withNotices(result, warmUpNotices(reading, situation.scaler, floor, nowMs)),
    basis: basisOf(reading),
    target,
    timeline,
    history,
  };
}

async function planTarget(services: ReadingServices, target: Target, nowMs: number): Promise<Plan> {
  const { scaler, live } = await lookAt(services, target);
  return planFrom(await readOutlook(services, target, tickOf(target, nowMs), live), scaler, nowMs);
}

/** The floor now and for the coming day. Nothing is written. */
export function plan(
  services: ReadingServices,
  targets: readonly Target[],
  nowMs: number,
): Promise<(Plan | TargetResult)[]> {
  return eachTarget(targets, (target) => planTarget(services, target, nowMs));
}
