import { SECOND_MS } from "../time.ts";
import { isOnCurve, type LoadedStep, percentile } from "./evidence.ts";
import { COSTLY_SHARE, fitLatencyCurve, forCostlyMixes, type LatencyCurve, loadAt, speedAt } from "./latency-curve.ts";
import { type Measurements, valueAt } from "./measurements.ts";
import { findSaturation, heaviestHealthyRps, type Saturation, type Trial } from "./saturation.ts";
import type { Estimate, Signal } from "./stored-capacity.ts";

export interface Goals {
  firstTokenGoalMs?: number | undefined;
  tokenLatencyGoalMs?: number | undefined;
}

/** A cautious estimate from the latency curve. */
interface CurveEstimate extends Estimate {
  /** The load at which the straight line reaches a limit. */
  lineRps: number;
  /** How much too low that may be. The further the line is extrapolated, the more. */
  errorRps: number;
  isRough: boolean;
}

/** What the steps say about capacity, before it is compared with what was learned earlier. */
export interface Bounds {
  /** The heaviest load that was served within the goals. */
  healthyRps: number;
  curve: CurveEstimate | undefined;
  saturation: Saturation | undefined;
  /** Goals that no load meets. More replicas would not help, so they are ignored. */
  unmetGoals: ("itl" | "ttft")[];
}

/** With no goal set, tokens may come this many times slower than at light load. */
const DEFAULT_SLOWDOWN = 3;
/** Light load is a tenth of the load at which a replica stalls. */
const LIGHT_LOAD = 0.1;
/** Use of the KV cache swings around its five-minute mean. Above this mean, the peaks cause preemptions. */
const SAFE_KV_CACHE = 0.7;
/** Real curves bend, so only this share of the way from the heaviest load seen to the line's limit is trusted... */
const TRUSTED_SHARE_OF_GAP = 0.5;
/** ...or this share of the limit, if that is more. */
const TRUSTED_SHARE_OF_LIMIT = 0.8;
const MAX_EXTRAPOLATION = 3;
/** Over a narrow range of loads, noise can make the line far too steep. As a multiple of the distance extrapolated. */
const ROUGH_ERROR = 2;
const NEAR_LIMIT = 0.95;
/** A goal that is met in a smaller share of the steps than this counts as never met. */
const RARELY = 0.05;
const STEADY_CHANGE = 0.15;
/** A large model on current GPUs takes about 15 ms a token when idle, which puts the default goal at 50 ms. */
const TYPICAL_IDLE_SPEED = SECOND_MS / 15;

/** By Little's law, running requests, and so use of the KV cache, are proportional to load / speed. */
function kvCacheLimitRps(curve: LatencyCurve, steps: readonly LoadedStep[]): number {
  const known = steps.filter((step) => isOnCurve(step) && step.kvCacheUse > 0);
  const medianUse = percentile(known, 0.5, ({ kvCacheUse }) => kvCacheUse);
  const fuller = known.filter(({ kvCacheUse }) => kvCacheUse >= medianUse);
  const ratio = percentile(fuller, COSTLY_SHARE, ({ loadRps, speed, kvCacheUse }) => loadRps / speed / kvCacheUse);
  return 1 / (1 / (SAFE_KV_CACHE * ratio * curve.idleSpeed) + 1 / curve.stallRps) || Infinity;
}

function followCurve(curve: LatencyCurve, steps: LoadedStep[], goalSpeed: number, healthyRps: number): CurveEstimate {
  const [latencyRps, kvCacheRps] = [loadAt(curve, goalSpeed), kvCacheLimitRps(curve, steps)];
  const lineRps = Math.min(latencyRps, kvCacheRps);
  const gapRps = Math.max(0, lineRps - healthyRps);
  const isRough = curve.range === "narrow";
  const line = { lineRps, isRough, errorRps: gapRps * (isRough ? ROUGH_ERROR : TRUSTED_SHARE_OF_GAP) };
  const rps = Math.max(TRUSTED_SHARE_OF_LIMIT * lineRps, lineRps - (1 - TRUSTED_SHARE_OF_GAP) * gapRps);
  if (curve.range === "up-to-overload" || rps >= NEAR_LIMIT * lineRps) {
    return { ...line, rps: Math.max(rps, NEAR_LIMIT * lineRps), signal: latencyRps <= kvCacheRps ? "itl" : "kv-cache" };
  }
  if (healthyRps === 0 || rps <= MAX_EXTRAPOLATION * healthyRps) return { ...line, rps, signal: "extrapolated" };
  return { ...line, rps: MAX_EXTRAPOLATION * healthyRps, signal: "never-pushed" };
}

function hasLightAndHeavyLoad(steps: readonly LoadedStep[]): boolean {
  const load = (share: number): number => percentile(steps, share, ({ loadRps }) => loadRps);
  return load(RARELY) < load(1 - RARELY) / 2;
}

/**
 * A constant load shows no curve, so slow tokens may mean a slow model or a nearly full replica. This assumes the
 * second, and draws the curve from a typical idle speed. The result is never below 70% of the load, and the lighter
 * load that follows shows the real curve. Undefined if the tokens are fast enough.
 */
function assumeCurve(steps: readonly LoadedStep[], healthyRps: number): CurveEstimate | undefined {
  const timed = steps.filter(isOnCurve);
  const goalSpeed = ((1 - LIGHT_LOAD) * TYPICAL_IDLE_SPEED) / DEFAULT_SLOWDOWN;
  const slow = timed.filter(({ speed }) => speed < goalSpeed);
  if (slow.length <= COSTLY_SHARE * timed.length || hasLightAndHeavyLoad(timed)) return undefined;
  const stallRps = percentile(slow, COSTLY_SHARE, ({ loadRps, speed }) => loadRps / (1 - speed / TYPICAL_IDLE_SPEED));
  const rps = loadAt({ idleSpeed: TYPICAL_IDLE_SPEED, stallRps }, goalSpeed);
  // It is a guess, so it overrules no earlier measurement.
  return { rps, signal: "constant-load", lineRps: Math.max(rps, healthyRps), errorRps: Infinity, isRough: true };
}

/** The steps as trials of a load, heaviest first. */
function toTrials(
  measurements: Measurements,
  steps: readonly LoadedStep[],
  breachOf: (step: LoadedStep) => Signal | undefined,
): Trial[] {
  const trials: Trial[] = [];
  let lastRps = 0;
  steps.forEach((step, position) => {
    const [before, after] = [-1, 1].map((side) => {
      const other = steps[position + side];
      return other?.index === step.index + side ? other.loadRps : NaN;
    }) as [number, number];
    // Throughput can collapse under overload, so a queue is blamed on the heaviest load since just before it began.
    const loadRps = step.overload === "queue" && before > 0 ? Math.max(step.loadRps, lastRps) : step.loadRps;
    lastRps = loadRps;
    // A step that was overloaded for two minutes and quiet for three would blame the breach on a modest load.
    const isSteady =
      Math.max(Math.abs(before - step.loadRps), Math.abs(after - step.loadRps)) < STEADY_CHANGE * step.loadRps;
    const breach = breachOf(step);
    if (!breach || isSteady || valueAt(measurements, "leastWaiting", step.index) > 0)
      trials.push({ timeMs: step.timeMs, loadRps, breach });
  });
  return trials.sort((lighter, heavier) => heavier.loadRps - lighter.loadRps);
}

/** The speed that the user asked for, or the default if there is none or it is not reached even at light load. */
function speedGoal(curve: LatencyCurve | undefined, steps: readonly LoadedStep[], askedSpeed: number): number {
  const timed = steps.filter(isOnCurve);
  const lightSpeed = curve
    ? speedAt(curve, LIGHT_LOAD * curve.stallRps)
    : percentile(timed, 1 - RARELY, ({ speed }) => speed);
  const isOutOfReach = askedSpeed > lightSpeed && (curve !== undefined || hasLightAndHeavyLoad(timed));
  return askedSpeed > 0 && !isOutOfReach ? askedSpeed : lightSpeed / DEFAULT_SLOWDOWN;
}

/** `steps` are oldest first. With `mustRecur`, a load counts as healthy only if it was seen on two occasions. */
export function findBounds(measurements: Measurements, steps: LoadedStep[], goals: Goals, mustRecur: boolean): Bounds {
  const fitted = fitLatencyCurve(steps);
  const curve = fitted && forCostlyMixes(fitted, steps);
  const askedSpeed = SECOND_MS / (goals.tokenLatencyGoalMs ?? NaN);
  const goalSpeed = speedGoal(curve, steps, askedSpeed);

  const firstTokenMs = ({ index }: LoadedStep): number => valueAt(measurements, "firstTokenSeconds", index) * SECOND_MS;
  const { firstTokenGoalMs = Infinity } = goals;
  const unqueued = steps.filter((step) => !step.overload && firstTokenMs(step) >= 0);
  const missesFirstToken = firstTokenGoalMs < Infinity && percentile(unqueued, RARELY, firstTokenMs) > firstTokenGoalMs;
  const breachOf = (step: LoadedStep): Signal | undefined => {
    if (step.overload) return step.overload;
    if (step.speed < goalSpeed) return "itl";
    return !missesFirstToken && firstTokenMs(step) > firstTokenGoalMs ? "ttft" : undefined;
  };

  const trials = toTrials(measurements, steps, breachOf);
  const healthyRps = heaviestHealthyRps(trials, mustRecur);
  const assumed = curve || askedSpeed > 0 ? undefined : assumeCurve(steps, healthyRps);
  return {
    healthyRps,
    curve: curve ? followCurve(curve, steps, goalSpeed, healthyRps) : assumed,
    saturation: findSaturation(trials, healthyRps),
    unmetGoals: [...(askedSpeed > goalSpeed ? ["itl" as const] : []), ...(missesFirstToken ? ["ttft" as const] : [])],
  };
}
