import { groups } from "d3-array";
import { DAY_MS } from "../time.ts";
import { isOnCurve, type LoadedStep, MIN_STEPS, percentile } from "./evidence.ts";

/**
 * An engine step takes a fixed time plus a time for each token in it. So the speed at which a request gets its tokens
 * falls in a straight line with the load: from `idleSpeed` at no load, to zero at `stallRps`.
 */
export interface LatencyCurve {
  idleSpeed: number;
  stallRps: number;
  /** Absent if the line was fitted over a wide range of loads with no overload. */
  range?: "narrow" | "up-to-overload";
}

const MIN_CURVE_STEPS = 12;
const MAX_PAIRS = 1000;
/** Speed must fall with load in this share of pairs of steps, or there is no curve. */
const MIN_CONCORDANCE = 0.8;
/** Two days whose speeds at the same load differ by this share of the idle speed ran on different hardware. */
const CHANGE_IN_SPEED = 0.1;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
/** An idle speed that is this many times the fastest seen comes from a slowdown that had nothing to do with load. */
const MAX_SPEED_UP = 8;
const TAIL = 0.05;
/** As a share of the idle speed. */
const WIDE_RANGE = 0.1;
/** Capacity is set so that only this share of the busy steps would have missed the goal at it. */
export const COSTLY_SHARE = 0.2;

const speedOf = ({ speed }: LoadedStep): number => speed;

export function speedAt({ idleSpeed, stallRps }: LatencyCurve, loadRps: number): number {
  return idleSpeed * (1 - loadRps / stallRps);
}

export function loadAt({ idleSpeed, stallRps }: LatencyCurve, speed: number): number {
  return stallRps * (1 - speed / idleSpeed);
}

/**
 * A weighted Theil-Sen regression, which a few odd hours do not move. Load is regressed on speed, and not the reverse,
 * so that noise makes the line steeper and the capacity lower.
 */
function fitLine(steps: readonly LoadedStep[]): LatencyCurve | undefined {
  if (steps.length < MIN_CURVE_STEPS) return undefined;
  const pairs: { slope: number; weight: number }[] = [];
  let [total, concordant] = [0, 0];
  const count = Math.min(MAX_PAIRS, Math.max(200, steps.length));
  for (let pair = 0; pair < count; pair++) {
    // The golden ratio spreads the pairs evenly, with no random numbers.
    const first = steps[Math.floor((pair * steps.length) / count)]!;
    const second = steps[Math.floor(((pair * GOLDEN_RATIO) % 1) * steps.length)]!;
    const weight = Math.abs(first.speed - second.speed);
    if (weight === 0) continue;
    const slope = (second.loadRps - first.loadRps) / (first.speed - second.speed);
    pairs.push({ slope, weight });
    total += weight;
    if (slope > 0) concordant += weight;
  }
  if (!(concordant / total >= MIN_CONCORDANCE)) return undefined;
  let below = 0;
  const { slope } = pairs
    .sort((first, second) => first.slope - second.slope)
    .find(({ weight }) => (below += weight) >= total / 2)!;
  const stallRps = percentile(steps, 0.5, ({ loadRps, speed }) => loadRps + slope * speed);
  const idleSpeed = stallRps / slope;
  return idleSpeed < MAX_SPEED_UP * percentile(steps, 1 - TAIL, speedOf) ? { idleSpeed, stallRps } : undefined;
}

/** Fitted to the steps with no overload. If those all had much the same load, the overloaded ones are used too. */
export function fitLatencyCurve(steps: readonly LoadedStep[]): LatencyCurve | undefined {
  const onCurve = steps.filter(isOnCurve);
  const [slow, fast] = [percentile(onCurve, TAIL, speedOf), percentile(onCurve, 1 - TAIL, speedOf)];
  // The slowest steps may be an incident.
  const curve = fitLine(onCurve.filter(({ speed }) => speed >= slow));
  if (curve && fast - slow > WIDE_RANGE * curve.idleSpeed) return curve;
  const timed = steps.filter(({ speed }) => speed > 0);
  const wide = timed.length - onCurve.length >= MIN_STEPS ? fitLine(timed) : undefined;
  return wide ? { ...wide, range: "up-to-overload" } : curve && { ...curve, range: "narrow" };
}

/** One prompt weight does not suit every token mix exactly. This moves the curve to the mixes that cost the most. */
export function forCostlyMixes(curve: LatencyCurve, steps: readonly LoadedStep[]): LatencyCurve {
  const { idleSpeed, stallRps } = curve;
  const onCurve = steps.filter(isOnCurve);
  const middle = Math.min(percentile(onCurve, 0.5, speedOf), (1 - WIDE_RANGE) * idleSpeed);
  const busy = onCurve.filter(({ speed }) => speed <= middle);
  const costlyRps = percentile(busy, COSTLY_SHARE, ({ loadRps, speed }) => loadRps / (1 - speed / idleSpeed));
  return { ...curve, stallRps: busy.length >= MIN_CURVE_STEPS ? Math.min(stallRps, costlyRps) : stallRps };
}

function fits(curve: LatencyCurve | undefined, steps: readonly LoadedStep[]): boolean {
  if (!curve) return false;
  const residual = percentile(steps.filter(isOnCurve), 0.5, ({ loadRps, speed }) => speed - speedAt(curve, loadRps));
  return !(Math.abs(residual) > CHANGE_IN_SPEED * curve.idleSpeed);
}

/**
 * Leaves out the days on which replicas were clearly faster or slower than in the last 24 hours of traffic. That
 * follows a change which the pod template does not show, such as a new node pool.
 */
export function atCurrentSpeed(steps: LoadedStep[]): LoadedStep[] {
  const lastMs = steps.at(-1)?.timeMs ?? 0;
  const days = groups(steps, ({ timeMs }) => Math.floor((lastMs - timeMs) / DAY_MS)).map(([, day]) => day);
  const latest = days.at(-1) ?? [];
  const curve = fitLatencyCurve(latest);
  if (!curve) return steps;
  return days.filter((day) => day === latest || fits(curve, day) || fits(fitLatencyCurve(day), latest)).flat();
}
