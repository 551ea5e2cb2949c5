import type { Workload } from "../floor/workload.ts";
import type { Series } from "../series.ts";
import type { Target } from "../target.ts";
import { counted, rate, span } from "../wording.ts";
import { CAPACITY_SIGNALS, type LearnedCapacity, learnCapacity, provenReplicas } from "./capacity.ts";
import { measureColdStart, type MeasuredStart, rememberStarts, type Start, START_KINDS } from "./cold-start.ts";
import { type Mix, trueDemand, usualMix } from "./demand.ts";
import type { Measurements } from "./measurements.ts";

export interface Lessons {
  written: Target;
  measurements: Measurements;
  workload: Workload | undefined;
  knownCapacity: LearnedCapacity | undefined;
  knownStarts: Start[];
  tickMs: number;
}

/** A sentence for each input that the config leaves out, saying where its value came from. */
export interface Origins {
  history?: string | undefined;
  capacity?: string | undefined;
  coldStart?: string | undefined;
}

export interface Learned {
  /** With what the config leaves out filled in. */
  target: Target;
  demand: Series;
  capacity: LearnedCapacity | undefined;
  starts: Start[];
  usualWaitMs: number;
  origins: Origins;
}

function capacityFor(
  { written, measurements, workload, knownCapacity: known }: Lessons,
  mix: Mix,
): LearnedCapacity | undefined {
  if (written.capacityRps !== undefined || written.demand?.kind !== "model") return undefined;
  const { firstTokenGoalMs } = written.demand;
  const setup = workload && [workload.fingerprint, mix.promptWeight, firstTokenGoalMs].join("/");
  return learnCapacity({ measurements, mix, firstTokenGoalMs, setup, known, exclude: written.exclude });
}

function capacityOrigin({ rps, signal }: LearnedCapacity): string {
  return `Capacity is ${rate(rps)} a replica: ${CAPACITY_SIGNALS[signal]}.`;
}

function coldStartOrigin(measured: MeasuredStart | undefined, { written, workload }: Lessons): string {
  if (!measured) {
    const why =
      workload?.hasProbe === false
        ? "pods with no readiness probe do not show when they serve"
        : "no start has been measured yet";
    return `Cold start is the default of ${span(written.coldStartMs)}, as ${why}.`;
  }
  const { coldStartMs, count, kind } = measured;
  return `Cold start is ${span(coldStartMs)}, from ${counted(count, "start")} ${START_KINDS[kind]}.`;
}

/** What the user set always wins over what is learned. */
export function learn(lessons: Lessons): Learned {
  const { written, measurements, workload, knownCapacity, knownStarts, tickMs } = lessons;
  const mix = usualMix(measurements, written.demand?.kind === "model" ? written.demand.promptWeight : 0);
  const capacity = capacityFor(lessons, mix);
  const starts = rememberStarts(knownStarts, workload?.hasProbe ? workload.replicas : [], tickMs);
  const measured = measureColdStart(starts);

  const target = { ...written, gpusPerReplica: written.gpusPerReplica ?? (workload?.gpusPerReplica || undefined) };
  const origins: Origins = {};
  if (capacity) {
    target.capacityRps = capacity.rps;
    target.provenReplicas = capacity.signal === "never-pushed" ? provenReplicas(measurements) : undefined;
    origins.capacity = capacityOrigin(capacity);
  }
  if (written.measuresColdStart) {
    target.coldStartMs = measured?.coldStartMs ?? written.coldStartMs;
    origins.coldStart = coldStartOrigin(measured, lessons);
  }
  const demand = trueDemand(measurements, mix);
  return { target, demand, capacity: capacity ?? knownCapacity, starts, usualWaitMs: measured?.waitMs ?? 0, origins };
}
