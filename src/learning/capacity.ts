import { extent, greatest, median } from "d3-array";
import { alignDown, DAY_MS, HOUR_MS, SECOND_MS, type TimeRange } from "../time.ts";
import { type Mix, servedRps } from "./demand.ts";
import { hasStandingQueue, type Measurements, STEP_MS, valueAt } from "./measurements.ts";

export const CAPACITY_SIGNALS = {
  queue: "where requests began to queue",
  "kv-cache": "where the KV cache filled",
  preemptions: "where requests began to be preempted",
  ttft: "where time to first token passed its goal",
  inherited: "kept from the pods' earlier setup, as this one was never pushed; set capacity if it is much faster",
  "never-pushed": "a lower bound, as the fleet was never pushed",
};

type Signal = keyof typeof CAPACITY_SIGNALS;

interface Figure {
  /** At the mix that was usual when it was learned. */
  rps: number;
  tokensPerRequest?: number | undefined;
  signal: Signal;
}

export interface LearnedCapacity extends Figure {
  /** What the figure holds for: the pods' image, arguments and GPUs, and the settings that define "healthy". */
  setup: string;
  setupSinceMs: number;
  /** The figure that this setup started from. */
  inherited?: Figure | undefined;
}

export interface CapacityQuestion {
  measurements: Measurements;
  mix: Mix;
  firstTokenGoalMs: number | undefined;
  /** Absent when the workload could not be read, which is no reason to think that it changed. */
  setup: string | undefined;
  known: LearnedCapacity | undefined;
  exclude: readonly TimeRange[];
}

interface Saturation extends Pick<Figure, "rps" | "signal"> {
  /** From the first strained step that it rests on to the last. */
  spanMs: number;
}

interface Step {
  timeMs: number;
  loadRps: number;
  strain: Signal | undefined;
}

export const EVIDENCE_WINDOW_MS = 14 * DAY_MS;
const FULL_KV_CACHE = 0.9;
const PREEMPTED_SHARE = 0.01;
/** Fewer steps than this may be a fluke. */
const MIN_STEPS = 3;
/** A setup that is replaced this soon was most likely a bad rollout. */
const SHORT_LIVED_MS = 2 * DAY_MS;
/** Strain that is all over within this time may be one incident, such as a slow node or dependency. */
const INCIDENT_MS = 12 * HOUR_MS;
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
  const { measurements, mix, exclude } = question;
  const loadAt = (index: number): number =>
    servedRps(measurements, mix, index) / valueAt(measurements, "replicas", index);
  const steps: Step[] = [];
  for (let index = first; index < end; index++) {
    const timeMs = measurements.startMs + (index + 0.5) * STEP_MS;
    if (exclude.some(({ fromMs, toMs }) => timeMs >= fromMs && timeMs < toMs)) continue;
    const [loadRps, strain] = [loadAt(index), strainAt(question, index)];
    // A step that was swamped for two minutes and quiet for three would pin the strain on a modest load.
    const isSteady = [-1, 1].every((side) => Math.abs(loadAt(index + side) / loadRps - 1) < 0.15);
    const isTelling = !strain || isSteady || valueAt(measurements, "leastWaiting", index) > 0;
    if (isTelling && loadRps > 0 && loadRps < Infinity) steps.push({ timeMs, loadRps, strain });
  }
  return steps.toSorted((lighter, heavier) => heavier.loadRps - lighter.loadRps);
}

function strainSpanMs(steps: Step[]): number {
  const [firstMs = 0, lastMs = 0] = extent(steps, ({ strain, timeMs }) => (strain ? timeMs : undefined));
  return lastMs - firstMs;
}

/** With no healthy side there is no threshold. A queue still shows the limit; a goal that is never met shows nothing. */
function alwaysStrained(steps: Step[]): Saturation | undefined {
  const queued = steps.filter(({ strain }) => strain === "queue");
  if (queued.length < steps.length / 2) return undefined;
  return {
    rps: HEALTHY_SHARE_OF_LIMIT * median(queued, ({ loadRps }) => loadRps)!,
    signal: "queue",
    spanMs: strainSpanMs(queued),
  };
}

/** The load above which strained steps most outnumber healthy ones. Strain at light load, such as a bad node's, is outvoted. */
function saturation(heaviestFirst: Step[]): Saturation | undefined {
  let [lead, bestLead, count] = [0, MIN_STEPS - 1, 0];
  heaviestFirst.forEach(({ strain }, index) => {
    lead += strain ? 1 : -1;
    if (lead > bestLead) [bestLead, count] = [lead, index + 1];
  });
  if (count === 0) return undefined;
  if (count > ALWAYS_STRAINED * heaviestFirst.length) return alwaysStrained(heaviestFirst);
  const above = heaviestFirst.slice(0, count);
  const lightest = above.flatMap(({ strain }) => strain ?? []).slice(-2 * MIN_STEPS);
  const signal = greatest(lightest, (each) => lightest.filter((other) => other === each).length)!;
  const healthyRps = heaviestFirst[count]?.loadRps ?? 0;
  return {
    rps: Math.max(healthyRps, HEALTHY_SHARE_OF_LIMIT * above.at(-1)!.loadRps),
    signal,
    spanMs: strainSpanMs(above),
  };
}

function atMix({ rps, tokensPerRequest = NaN }: Figure, mix: Mix): number {
  return rps * (tokensPerRequest / mix.tokensPerRequest || 1);
}

/** What a changed setup starts from: the last figure or, after a bad rollout, the one before it. */
function carriedOver(known: LearnedCapacity, setup: string, endMs: number): LearnedCapacity {
  if (known.setup === setup || known.setup === "") return { ...known, setup };
  const { rps, tokensPerRequest, signal } = (endMs - known.setupSinceMs < SHORT_LIVED_MS && known.inherited) || known;
  const inherited = { rps, tokensPerRequest, signal };
  return {
    ...inherited,
    signal: signal === "never-pushed" ? signal : "inherited",
    inherited,
    setup,
    setupSinceMs: endMs + HOUR_MS,
  };
}

/**
 * What one replica serves while it stays healthy. Too high a figure shows itself by saturation; too low a one raises
 * the floor, lightens the load and is never found out. So it falls only on saturation that recurs. A changed setup
 * keeps the figure but not the evidence, and its first saturation is believed.
 */
export function learnCapacity(question: CapacityQuestion): LearnedCapacity | undefined {
  const { measurements, mix, setup = question.known?.setup ?? "" } = question;
  const endMs = alignDown(measurements.startMs + measurements.length * STEP_MS, HOUR_MS);
  const known = question.known && carriedOver(question.known, setup, endMs);
  const context = { setupSinceMs: 0, ...known, setup, tokensPerRequest: mix.tokensPerRequest || undefined };
  const indexOf = (timeMs: number): number => Math.max(0, (timeMs - measurements.startMs) / STEP_MS);
  const fromMs = Math.max(context.setupSinceMs, endMs - EVIDENCE_WINDOW_MS);
  const steps = evidence(question, indexOf(fromMs), indexOf(endMs));
  const keptRps = known ? atMix(known, mix) : 0;
  const measured = saturation(steps);
  if (measured && (measured.rps >= keptRps || measured.spanMs > INCIDENT_MS || fromMs === context.setupSinceMs)) {
    return { ...context, rps: measured.rps, signal: measured.signal };
  }

  const healthyRps = steps.filter(({ strain }) => !strain)[MIN_STEPS - 1]?.loadRps ?? 0;
  const rps = Math.max(healthyRps, keptRps);
  return rps > 0 ? { ...context, rps, signal: known?.signal ?? "never-pushed" } : undefined;
}

/** The most replicas that the fleet has run, not counting a rollout's brief surge. */
export function provenReplicas({ columns }: Measurements): number {
  const counts = columns.replicas?.filter((count) => count > 0).toSorted();
  return Math.round(counts?.at(-MIN_STEPS) ?? 1);
}
