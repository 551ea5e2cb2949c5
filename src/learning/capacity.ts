import { DAY_MS, HOUR_MS, type TimeRange } from "../time.ts";
import { type Bounds, findBounds, type Goals } from "./capacity-bounds.ts";
import { servedPerStep } from "./demand.ts";
import { evidenceEndMs, type LoadedStep, MIN_STEPS, usableSteps } from "./evidence.ts";
import { isIncident } from "./incident.ts";
import { atCurrentSpeed } from "./latency-curve.ts";
import { type Measurements, valueAt } from "./measurements.ts";
import { type Mix, workPerRequest } from "./mix.ts";
import type { Estimate, LearnedCapacity, Signal } from "./stored-capacity.ts";

export interface CapacityInputs extends Goals {
  measurements: Measurements;
  mix: Mix;
  /** Absent when the workload could not be read, which does not mean that it changed. */
  setup: string | undefined;
  known: LearnedCapacity | undefined;
  exclude: readonly TimeRange[];
}

/** What a capacity holds for. */
type Context = Required<Pick<LearnedCapacity, "setup" | "setupSinceMs" | "goals">>;

/** With less evidence than this, an incident or a bad rollout cannot be told from the normal state. */
const PROVISIONAL_MS = 2 * DAY_MS - HOUR_MS;
/** Version 1 stored the most that a replica could serve. The default latency goal is reached at about this share of it. */
const VERSION_1_SHARE = 0.7;
/** A single saturation is believed only between these shares of what the other evidence says. */
const [LEAST_PLAUSIBLE, MOST_PLAUSIBLE] = [0.8, 1.25];
const UNMEASURED: Signal[] = ["extrapolated", "constant-load", "inherited", "never-pushed"];

/**
 * The estimate to start from, at today's mix: the last one that was not provisional. If there is none, new pods start
 * from the provisional one, since the steps that it came from are no longer used.
 */
function startingPoint({ known, mix }: CapacityInputs, { setupSinceMs, goals }: Context): Estimate | undefined {
  if (!known) return undefined;
  const hasNewPods = known.setupSinceMs !== setupSinceMs;
  const settled = known.isProvisional ? known.inherited : known;
  const last = settled ?? (hasNewPods ? known : undefined);
  if (!last) return undefined;
  const hasChanged = hasNewPods || known.goals !== goals;
  const wasMaximum = known.goals === undefined && last.signal !== "ttft" && last.signal !== "never-pushed";
  const mixChange = workPerRequest({ ...mix, tokens: last.tokens }) / workPerRequest(mix) || 1;
  return {
    rps: last.rps * mixChange * (wasMaximum ? VERSION_1_SHARE : 1),
    signal: hasChanged && last.signal !== "never-pushed" ? "inherited" : last.signal,
    tokens: mix.tokens,
  };
}

function loadedSteps({ measurements, mix, exclude }: CapacityInputs): LoadedStep[] {
  const servedRps = servedPerStep(measurements, mix);
  return usableSteps(measurements, exclude)
    .map(({ index, timeMs, replicas, speed, overload }) => {
      const [loadRps, kvCacheUse] = [servedRps[index]! / replicas, valueAt(measurements, "kvCacheUse", index)];
      return { index, timeMs, replicas, speed, overload, loadRps, kvCacheUse };
    })
    .filter(({ loadRps }) => loadRps > 0);
}

/** The saturation, unless it was a single incident that the other evidence contradicts. */
function believedLimit(bounds: Bounds, earlier: Estimate | undefined, isProvisional: boolean): Estimate | undefined {
  const { saturation, curve, healthyRps } = bounds;
  if (!saturation || saturation.recurs || isProvisional) return saturation;
  const measuredRps = earlier && !UNMEASURED.includes(earlier.signal) ? earlier.rps : 0;
  if (saturation.rps < Math.max(measuredRps, LEAST_PLAUSIBLE * (curve?.rps ?? 0))) return undefined;
  const mostRps = Math.max(measuredRps, curve?.lineRps ?? MOST_PLAUSIBLE * healthyRps) || Infinity;
  return { rps: Math.min(saturation.rps, mostRps), signal: saturation.signal };
}

/** Saturation bounds capacity, but the latency goal may be reached at a lower load. */
function belowLimit({ curve }: Bounds, earlier: Estimate | undefined, limit: Estimate): Estimate {
  const curveRps = curve ? Math.min(curve.lineRps, Math.max(curve.rps, earlier?.rps ?? 0)) : Infinity;
  if (!curve || limit.rps <= curveRps) return limit;
  return { rps: curveRps, signal: ["kv-cache", "constant-load"].includes(curve.signal) ? curve.signal : "itl" };
}

/**
 * A higher floor lightens each replica's load, so a capacity that followed the load down would raise the floor for
 * ever. The earlier estimate therefore stands until the evidence shows that it is too low or too high.
 */
function withoutLimit({ curve, healthyRps }: Bounds, earlier: Estimate | undefined): Estimate {
  const fresh: Estimate = curve ?? { rps: healthyRps, signal: earlier?.signal ?? "never-pushed" };
  if (!earlier || earlier.rps <= fresh.rps) return fresh;
  if (!curve) return earlier;
  // A lower bound says only that no limit was seen, and a constant load hides the limit on latency.
  if (earlier.signal === "never-pushed" && curve.signal === "constant-load") return fresh;
  const signal = UNMEASURED.includes(fresh.signal) ? earlier.signal : fresh.signal;
  // An inherited estimate was never measured here, so a good curve overrules it with no allowance for error.
  const errorRps = earlier.signal === "inherited" && !curve.isRough ? 0 : curve.errorRps;
  return { rps: Math.min(earlier.rps, curve.lineRps + errorRps), signal };
}

/** Evidence from before a change of pods is not used. */
function contextOf(inputs: CapacityInputs): Context {
  const { measurements, known, setup = known?.setup ?? "", tokenLatencyGoalMs = "", firstTokenGoalMs = "" } = inputs;
  // Version 1 described a setup in another way, so its description cannot be compared.
  const hasNewPods = known?.goals !== undefined && known.setup !== "" && known.setup !== setup;
  const setupSinceMs = hasNewPods ? evidenceEndMs(measurements) + HOUR_MS : (known?.setupSinceMs ?? 0);
  return { setup, setupSinceMs, goals: `${tokenLatencyGoalMs}/${firstTokenGoalMs}` };
}

/** The demand that one replica serves within the latency goals, and any goal that no load meets. */
export function learnCapacity(inputs: CapacityInputs): {
  capacity: LearnedCapacity | undefined;
  unmetGoals: Bounds["unmetGoals"];
} {
  const { measurements, mix } = inputs;
  const context = contextOf(inputs);
  const earlier = startingPoint(inputs, context);
  const allSteps = loadedSteps(inputs);
  const oldSteps = allSteps.filter(({ timeMs }) => timeMs <= context.setupSinceMs);
  const steps = atCurrentSpeed(allSteps.slice(oldSteps.length));
  const isProvisional = steps.length > 0 && steps.at(-1)!.timeMs - steps[0]!.timeMs < PROVISIONAL_MS;
  const bounds = findBounds(measurements, steps, inputs, !isProvisional);
  const { saturation } = bounds;
  const isFarBelow = isProvisional && saturation && earlier && saturation.rps < LEAST_PLAUSIBLE * earlier.rps;
  const wasIncident = isFarBelow && isIncident(measurements, saturation, oldSteps, steps);
  const limit = wasIncident ? undefined : believedLimit(bounds, earlier, isProvisional);
  const { rps, signal } = limit ? belowLimit(bounds, earlier, limit) : withoutLimit(bounds, earlier);
  const capacity = { rps, signal, tokens: mix.tokens, ...context };
  return {
    capacity: rps > 0 ? { ...capacity, ...(isProvisional && { isProvisional, inherited: earlier }) } : undefined,
    unmetGoals: bounds.unmetGoals,
  };
}

/** The most replicas that the target has run, not counting a rollout's brief surge. */
export function provenReplicas({ columns }: Measurements): number {
  const counts = columns.replicas?.filter((count) => count > 0).sort();
  return Math.round(counts?.at(-MIN_STEPS) ?? 1);
}
