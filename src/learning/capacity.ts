import { greatest, max, median } from "d3-array";
import { alignDown, DAY_MS, HOUR_MS, SECOND_MS } from "../time.ts";
import { type Mix, servedRps } from "./demand.ts";
import { hasStandingQueue, type Measurements, STEP_MS, valueAt } from "./measurements.ts";

export const CAPACITY_SIGNALS = {
  queue: "where requests began to queue",
  "kv-cache": "where the KV cache filled",
  preemptions: "where requests began to be preempted",
  ttft: "where time to first token passed its goal",
  "never-pushed": "a lower bound, as the fleet was never pushed",
};

type Signal = keyof typeof CAPACITY_SIGNALS;

export interface LearnedCapacity {
  /** At the mix that was usual when it was learned. */
  rps: number;
  tokensPerRequest?: number | undefined;
  signal: Signal;
  /** The most replicas that the fleet has run. */
  mostReplicas: number;
  /** What the figure holds for: the pods' image, arguments and GPUs, and the settings that define "healthy". */
  setup: string;
  setupSinceMs: number;
  /** The figure is still the earlier setup's. */
  isInherited: boolean;
}

export interface CapacityQuestion {
  measurements: Measurements;
  mix: Mix;
  firstTokenGoalMs: number | undefined;
  /** Absent when the workload could not be read, which is no reason to think that it changed. */
  setup: string | undefined;
  known: LearnedCapacity | undefined;
}

interface Step {
  loadRps: number;
  strain: Signal | undefined;
}

export const EVIDENCE_WINDOW_MS = 14 * DAY_MS;
const FULL_KV_CACHE = 0.9;
const PREEMPTED_SHARE = 0.01;
/** Fewer steps than this may be a fluke. */
const MIN_STEPS = 3;
const ALWAYS_STRAINED = 0.9;
/** Queues form a little before throughput tops out. */
const HEALTHY_SHARE_OF_LIMIT = 0.9;

function strainAt({ measurements, firstTokenGoalMs = Infinity }: CapacityQuestion, index: number): Signal | undefined {
  if (hasStandingQueue(measurements, index)) return "queue";
  if (valueAt(measurements, "preemptions", index) > PREEMPTED_SHARE * valueAt(measurements, "requests", index))
    return "preemptions";
  if (valueAt(measurements, "kvCacheUse", index) >= FULL_KV_CACHE) return "kv-cache";
  return valueAt(measurements, "firstTokenSeconds", index) * SECOND_MS > firstTokenGoalMs ? "ttft" : undefined;
}

function evidence(question: CapacityQuestion, first: number, end: number): Step[] {
  const { measurements, mix } = question;
  const loadAt = (index: number): number =>
    servedRps(measurements, mix, index) / valueAt(measurements, "replicas", index);
  const steps: Step[] = [];
  for (let index = first; index < end; index++) {
    const [loadRps, strain] = [loadAt(index), strainAt(question, index)];
    // A step that was swamped for two minutes and quiet for three would pin the strain on a modest load.
    const isSteady = [-1, 1].every((side) => Math.abs(loadAt(index + side) / loadRps - 1) < 0.15);
    const isTelling = !strain || isSteady || valueAt(measurements, "leastWaiting", index) > 0;
    if (isTelling && loadRps > 0 && loadRps < Infinity) steps.push({ loadRps, strain });
  }
  return steps.toSorted((lighter, heavier) => heavier.loadRps - lighter.loadRps);
}

/** With no healthy side there is no threshold. A queue still shows the limit; a goal that is never met shows nothing. */
function alwaysStrained(steps: Step[]): Pick<LearnedCapacity, "rps" | "signal"> | undefined {
  const queued = steps.filter(({ strain }) => strain === "queue");
  if (queued.length < steps.length / 2) return undefined;
  return { rps: HEALTHY_SHARE_OF_LIMIT * median(queued, ({ loadRps }) => loadRps)!, signal: "queue" };
}

/** The load above which strained steps most outnumber healthy ones. Strain at light load, such as a bad node's, is outvoted. */
function saturation(heaviestFirst: Step[]): Pick<LearnedCapacity, "rps" | "signal"> | undefined {
  let [lead, bestLead, count] = [0, MIN_STEPS - 1, 0];
  heaviestFirst.forEach(({ strain }, index) => {
    lead += strain ? 1 : -1;
    if (lead > bestLead) [bestLead, count] = [lead, index + 1];
  });
  if (count === 0) return undefined;
  if (count > ALWAYS_STRAINED * heaviestFirst.length) return alwaysStrained(heaviestFirst);
  const lightest = heaviestFirst
    .slice(0, count)
    .flatMap(({ strain }) => strain ?? [])
    .slice(-2 * MIN_STEPS);
  const signal = greatest(lightest, (each) => lightest.filter((other) => other === each).length)!;
  const healthyRps = heaviestFirst[count]?.loadRps ?? 0;
  return { rps: Math.max(healthyRps, HEALTHY_SHARE_OF_LIMIT * heaviestFirst[count - 1]!.loadRps), signal };
}

function atMix({ rps, tokensPerRequest = NaN }: LearnedCapacity, mix: Mix): number {
  return rps * (tokensPerRequest / mix.tokensPerRequest || 1);
}

function setupOf(
  { known, setup = known?.setup ?? "" }: CapacityQuestion,
  endMs: number,
): Pick<LearnedCapacity, "setup" | "setupSinceMs" | "isInherited"> {
  if (!known) return { setup, setupSinceMs: 0, isInherited: false };
  if (known.setup !== "" && known.setup !== setup) return { setup, setupSinceMs: endMs + HOUR_MS, isInherited: true };
  return { setup, setupSinceMs: known.setupSinceMs, isInherited: known.isInherited };
}

/**
 * What one replica serves while it stays healthy. A higher floor lowers the load on each replica, so a figure that
 * followed the load down would raise the floor for ever: it falls only on saturation, or after the setup changed.
 */
export function learnCapacity(question: CapacityQuestion): LearnedCapacity | undefined {
  const { measurements, mix, known } = question;
  const endMs = alignDown(measurements.startMs + measurements.length * STEP_MS, HOUR_MS);
  const { setup, setupSinceMs, isInherited } = setupOf(question, endMs);
  const indexOf = (timeMs: number): number => Math.max(0, (timeMs - measurements.startMs) / STEP_MS);
  const [first, end] = [indexOf(Math.max(setupSinceMs, endMs - EVIDENCE_WINDOW_MS)), indexOf(endMs)];
  const steps = evidence(question, first, end);

  const mostReplicas = Math.max(known?.mostReplicas ?? 1, Math.round(max(measurements.columns.replicas ?? []) ?? 1));
  const context = {
    tokensPerRequest: mix.tokensPerRequest || undefined,
    mostReplicas,
    setup,
    setupSinceMs,
    isInherited: false,
  };
  const measured = saturation(steps);
  if (measured) return { ...context, ...measured };

  const healthyRps = steps.filter(({ strain }) => !strain)[MIN_STEPS - 1]?.loadRps ?? 0;
  const bound = healthyRps > 0 ? { ...context, rps: healthyRps, signal: "never-pushed" as const } : undefined;
  if (!known) return bound;
  // An earlier setup's figure serves until the new one has seen a whole day, since a night alone would understate it.
  if (bound && isInherited && endMs >= setupSinceMs + DAY_MS) return bound;
  return { ...context, rps: Math.max(healthyRps, atMix(known, mix)), signal: known.signal, isInherited };
}
