import type { Workload } from "../floor/workload.ts";
import type { Series } from "../series.ts";
import { DEFAULT_COLD_START_MS, type ReplicaProfile, type TargetConfig } from "../target.ts";
import { counted, rate, span } from "../wording.ts";
import { CAPACITY_SIGNALS, type LearnedCapacity, learnCapacity, provenReplicas } from "./capacity.ts";
import { measureColdStart, rememberStarts, type Start, START_KINDS } from "./cold-start.ts";
import { trueDemand, usualMix } from "./demand.ts";
import type { Measurements } from "./measurements.ts";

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

export function learnFromSamples(
  config: TargetConfig,
  measurements: Measurements,
  workload: Workload | undefined,
  known: LearnedCapacity | undefined,
): LearnedFromSamples {
  const model = config.demand?.kind === "model" ? config.demand : undefined;
  const mix = usualMix(measurements, model?.promptWeight ?? 0.2);
  const unlearned = { demand: trueDemand(measurements, mix), capacity: known, profile: {}, origins: {} };
  if (!model || config.replica.capacityRps !== undefined) return unlearned;
  const { firstTokenGoalMs } = model;
  const setup = workload && [workload.fingerprint, mix.promptWeight, firstTokenGoalMs].join("/");
  const capacity = learnCapacity({ measurements, mix, firstTokenGoalMs, setup, known, exclude: config.exclude });
  if (!capacity) return unlearned;
  const { rps, signal } = capacity;
  return {
    demand: unlearned.demand,
    capacity,
    profile: { capacityRps: rps, provenReplicas: signal === "never-pushed" ? provenReplicas(measurements) : undefined },
    origins: { capacity: `Capacity is ${rate(rps)} a replica: ${CAPACITY_SIGNALS[signal]}.` },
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
