import type { Workload } from "../floor/workload.ts";
import type { Series } from "../series.ts";
import { DEFAULT_COLD_START_MS, type ReplicaProfile, type TargetConfig } from "../target.ts";
import { counted, rate, span } from "../wording.ts";
import { learnCapacity, provenReplicas } from "./capacity.ts";
import { measureColdStart, rememberStarts, type Start, START_KINDS } from "./cold-start.ts";
import { trueDemand } from "./demand.ts";
import type { Measurements } from "./measurements.ts";
import { usualMix } from "./mix.ts";
import { DEFAULT_PROMPT_WEIGHT, learnPromptWeight } from "./prompt-weight.ts";
import { CAPACITY_SIGNALS, type LearnedCapacity } from "./stored-capacity.ts";

/** For each input that the config leaves out, a sentence that says where its value came from. */
export interface Origins {
  history?: string | undefined;
  capacity?: string | undefined;
  coldStart?: string | undefined;
}

export interface LearnedFromSamples {
  demand: Series;
  capacity: LearnedCapacity | undefined;
  profile: Pick<ReplicaProfile, "capacityRps" | "provenReplicas">;
  origins: Origins;
}

export interface LearnedFromPods {
  starts: Start[];
  /** How long a pod usually waits for a node. Zero if that is not known. */
  nodeWaitMs: number;
  profile: Partial<Pick<ReplicaProfile, "coldStartMs" | "gpusPerReplica">>;
  origins: Origins;
}

function explainCapacity(
  { rps, signal }: LearnedCapacity,
  learnedWeight: number | undefined,
  unmetGoals: readonly string[],
): string {
  return [
    `Capacity is ${rate(rps)} a replica: ${CAPACITY_SIGNALS[signal]}.`,
    ...(learnedWeight === undefined
      ? []
      : [`A prompt token costs ${learnedWeight} times as much as a generated token.`]),
    ...unmetGoals.map((goal) => `The ${goal} goal is ignored, because it is missed even at light load. Raise it.`),
  ].join(" ");
}

/** Demand, and capacity unless the config sets it. */
export function learnFromSamples(
  { demand: source, replica, exclude }: TargetConfig,
  measurements: Measurements,
  workload: Workload | undefined,
  known: LearnedCapacity | undefined,
): LearnedFromSamples {
  const model = source?.kind === "model" ? source : undefined;
  const learnedWeight = model?.promptWeight === undefined ? learnPromptWeight(measurements, exclude) : undefined;
  const mix = usualMix(measurements, model?.promptWeight ?? learnedWeight ?? DEFAULT_PROMPT_WEIGHT);
  const demandOnly = { demand: trueDemand(measurements, mix), capacity: known, profile: {}, origins: {} };
  if (!model || replica.capacityRps !== undefined) return demandOnly;

  const { firstTokenGoalMs, tokenLatencyGoalMs } = model;
  const inputs = { measurements, mix, firstTokenGoalMs, tokenLatencyGoalMs, known, exclude };
  const { capacity, unmetGoals } = learnCapacity({ ...inputs, setup: workload?.fingerprint });
  if (!capacity) return demandOnly;
  const isLowerBound = capacity.signal === "never-pushed";
  return {
    demand: demandOnly.demand,
    capacity,
    profile: { capacityRps: capacity.rps, provenReplicas: isLowerBound ? provenReplicas(measurements) : undefined },
    origins: { capacity: explainCapacity(capacity, learnedWeight, unmetGoals) },
  };
}

export function learnFromPods(
  config: TargetConfig,
  workload: Workload | undefined,
  known: readonly Start[],
  tickMs: number,
): LearnedFromPods {
  const starts = rememberStarts(known, workload?.hasProbe ? workload.replicas : [], tickMs);
  const measured = measureColdStart(starts);
  const why =
    workload?.hasProbe === false
      ? "pods with no readiness probe do not show when they can serve"
      : "no start has been measured yet";
  const coldStart = measured
    ? `Cold start is ${span(measured.coldStartMs)}, from ${counted(measured.count, "start")} ${START_KINDS[measured.kind]}.`
    : `Cold start is the default of ${span(DEFAULT_COLD_START_MS)}, because ${why}.`;
  return {
    starts,
    nodeWaitMs: measured?.waitMs ?? 0,
    profile: { coldStartMs: measured?.coldStartMs, gpusPerReplica: workload?.gpusPerReplica || undefined },
    origins: config.replica.coldStartMs === undefined ? { coldStart } : {},
  };
}
