import type { Notice } from "../src/floor/reasons.ts";
import type { LiveScaler } from "../src/floor/autoscaler.ts";
import type { Workload } from "../src/floor/workload.ts";
import { HISTORY_WINDOW_MS } from "../src/forecast/contract.ts";
import { carryOver, sourceOf } from "../src/sources/prometheus/carry-over.ts";
import type { StoredHistory } from "../src/store/history-format.ts";
import { type Measurements, overlay, STEP_MS } from "../src/learning/measurements.ts";
import { measure } from "../src/sources/prometheus/measure.ts";
import { confine } from "../src/sources/prometheus/scope.ts";
import { type DemandSource, objectOf, type Target } from "../src/target.ts";
import { alignDown } from "../src/time.ts";
import { noticeOf } from "../src/tick/each-target.ts";
import type { ReadingServices } from "../src/tick/services.ts";

interface SampleRequest {
  target: Target;
  stored: StoredHistory | undefined;
  tickMs: number;
  scaler: LiveScaler | undefined;
  workload: Workload | undefined;
}

interface Samples {
  /** Confined to the series that are this target's. */
  demand: DemandSource | undefined;
  hasNeighbour: boolean;
  measurements: Measurements;
  /** Whether the stored samples, and so what was learned from them, belong to this query. */
  isContinued: boolean;
  trouble?: Notice;
  notices: Notice[];
}

/** What is stored, with what is new in Prometheus laid over it. If that cannot be read, the stored part stands. */
export async function readSamples({ prometheus }: ReadingServices, request: SampleRequest): Promise<Samples> {
  const { target, stored, tickMs, scaler, workload } = request;
  const isContinued = stored?.source === sourceOf(target.demand);
  const startMs = alignDown(tickMs, STEP_MS) - HISTORY_WINDOW_MS;
  const known = overlay(startMs, HISTORY_WINDOW_MS / STEP_MS, isContinued ? [stored.measurements] : []);
  const hasNeighbour = stored?.hasNeighbour === true;
  const samples: Samples = { demand: target.demand, hasNeighbour, measurements: known, isContinued, notices: [] };
  if (!samples.demand || !prometheus) return samples;
  try {
    if (samples.demand.kind === "model") {
      const { namespace } = objectOf(target);
      samples.demand = await confine(prometheus, {
        demand: samples.demand,
        namespace,
        scaler,
        hasNeighbour,
        timeMs: tickMs,
      });
      samples.hasNeighbour = samples.demand.scope?.workloadName !== undefined;
    }
    const { measurements, notices } = await measure(prometheus, {
      demand: samples.demand,
      known,
      scaler,
      workload,
      withHealth: target.capacityRps === undefined,
    });
    const carried = stored && !isContinued ? carryOver(stored.measurements, measurements) : undefined;
    return { ...samples, measurements: carried ?? measurements, isContinued: isContinued || !!carried, notices };
  } catch (error) {
    return { ...samples, trouble: noticeOf(error) };
  }
}
