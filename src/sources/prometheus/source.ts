import { noticeOf } from "../../errors.ts";
import { HISTORY_WINDOW_MS } from "../../forecast/contract.ts";
import { learnFromSamples } from "../../learning/learn.ts";
import { lastSampleMs, overlay, STEP_MS } from "../../learning/measurements.ts";
import { alignDown } from "../../time.ts";
import type { HistoryRequest, HistorySource, TargetHistory } from "../source.ts";
import { carryOver, sourceOf } from "./carry-over.ts";
import type { Prometheus } from "./client.ts";
import { measure } from "./measure.ts";
import type { ModelSeries } from "./queries.ts";
import { type HasPod, selectSeries } from "./scope.ts";

type Samples = Required<Pick<TargetHistory, "measurements" | "notices">> &
  Pick<TargetHistory, "error" | "series"> & {
    hasNeighbour: boolean;
    /** Whether the stored samples, and the capacity learned from them, belong to this query. */
    isContinued: boolean;
  };

const ONLY_OWN_PODS = "Another workload serves this model too, so only this target's own pods are counted.";

/** The stored samples, with the new ones from Prometheus on top. If those cannot be read, the stored ones remain. */
async function readSamples(
  prometheus: Prometheus | undefined,
  hasPod: HasPod,
  request: HistoryRequest,
): Promise<Samples> {
  const { config, stored, tickMs, autoscaler, workload } = request;
  const isContinued = stored?.source === sourceOf(config.demand);
  const startMs = alignDown(tickMs, STEP_MS) - HISTORY_WINDOW_MS;
  const known = overlay(startMs, HISTORY_WINDOW_MS / STEP_MS, isContinued ? [stored.measurements] : []);
  const fromStore = { hasNeighbour: stored?.hasNeighbour === true, measurements: known, isContinued, notices: [] };
  if (!config.demand || !prometheus) return fromStore;
  let series: ModelSeries | undefined;
  try {
    const demand =
      config.demand.kind === "model" ? await selectSeries(prometheus, hasPod, config.demand, request) : config.demand;
    series = demand.kind === "model" ? demand : undefined;
    const withHealth = config.replica.capacityRps === undefined;
    const { measurements, notices } = await measure(prometheus, { demand, known, autoscaler, workload, withHealth });
    const carried = stored && !isContinued ? carryOver(stored.measurements, measurements) : undefined;
    const hasNeighbour = series?.scope?.workloadName !== undefined;
    return {
      series,
      hasNeighbour,
      measurements: carried ?? measurements,
      isContinued: isContinued || !!carried,
      notices,
    };
  } catch (error) {
    return { ...fromStore, series, error: noticeOf(error) };
  }
}

/** `prometheus` is absent where every target has only schedules. */
export function prometheusSource(prometheus: Prometheus | undefined, hasPod: HasPod): HistorySource {
  return {
    async read(request) {
      const { config, workload, stored } = request;
      const { hasNeighbour, isContinued, ...samples } = await readSamples(prometheus, hasPod, request);
      const { measurements, error } = samples;
      const knownCapacity = isContinued ? stored?.capacity : undefined;
      const { demand, capacity, profile, origins } = learnFromSamples(config, measurements, workload, knownCapacity);
      return {
        ...samples,
        demand: lastSampleMs(measurements, "requests") === undefined ? undefined : demand,
        profile,
        origins: hasNeighbour ? { history: ONLY_OWN_PODS, ...origins } : origins,
        // A mistyped query must not replace the history of the correct one.
        toStore: error ? undefined : { source: sourceOf(config.demand), measurements, hasNeighbour, capacity },
      };
    },
  };
}
