import { min } from "d3-array";
import type { Notice } from "../src/floor/reasons.ts";
import type { LiveScaler } from "../src/floor/scaler.ts";
import type { Workload } from "../src/floor/workload.ts";
import { HISTORY_WINDOW_MS } from "../src/forecast/contract.ts";
import { carryOver, sourceOf } from "../src/history/carry-over.ts";
import type { StoredHistory } from "../src/history/stored.ts";
import { type Measurements, overlay, STEP_MS } from "../src/learning/measurements.ts";
import type { Prometheus } from "../src/prometheus/client.ts";
import { measure, stepsAfter } from "../src/prometheus/measure.ts";
import { confined, hasEveryModel } from "../src/prometheus/scope.ts";
import { type DemandSource, objectOf, type Target } from "../src/target.ts";
import { alignDown } from "../src/time.ts";
import { noticeOf } from "./each-target.ts";
import type { ReadingServices } from "./services.ts";

interface SampleRequest {
  target: Target;
  stored: StoredHistory | undefined;
  tickMs: number;
  scaler: LiveScaler | undefined;
  workload: Workload | undefined;
}

interface Scoped extends Pick<StoredHistory, "hasOwnPods"> {
  /** Confined to the series that are this target's. */
  demand: DemandSource | undefined;
}

interface Samples extends Scoped {
  measurements: Measurements;
  /** Whether the stored samples, and so what was learned from them, belong to this query. */
  isContinued: boolean;
  trouble?: Notice;
  notices: Notice[];
}

async function chooseScope(prometheus: Prometheus, request: SampleRequest, known: Measurements): Promise<Scoped> {
  const { target, stored, scaler } = request;
  if (target.demand?.kind !== "model") return { demand: target.demand };
  const { kind, name } = scaler?.workload ?? {};
  const demand = { ...target.demand, groupName: kind === "LeaderWorkerSet" ? name : undefined };
  const { namespace } = objectOf(target);
  const own = confined(demand, namespace, name);
  if (own.scope?.workloadName === undefined) return { demand: own };
  const hasOwnPods = stored?.hasOwnPods || (await hasEveryModel(prometheus, own, stepsAfter(known, "requests")));
  return { demand: hasOwnPods ? own : confined(demand, namespace), hasOwnPods };
}

/** What is stored, with what is new in Prometheus laid over it. If that cannot be read, the stored part stands. */
export async function readSamples({ prometheus }: ReadingServices, request: SampleRequest): Promise<Samples> {
  const { target, stored, tickMs, scaler, workload } = request;
  const isContinued = stored?.source === sourceOf(target.demand);
  const startMs = alignDown(tickMs, STEP_MS) - HISTORY_WINDOW_MS;
  const known = overlay(startMs, HISTORY_WINDOW_MS / STEP_MS, isContinued ? [stored.measurements] : []);
  const samples: Samples = { demand: target.demand, measurements: known, isContinued, notices: [] };
  if (!target.demand || !prometheus) return samples;
  try {
    Object.assign(samples, await chooseScope(prometheus, request, known));
    const { measurements, notices } = await measure(prometheus, {
      demand: samples.demand!,
      known,
      scaler,
      servingSinceMs: min(workload?.replicas ?? [], ({ readyMs }) => readyMs),
      withHealth: target.capacityRps === undefined,
    });
    const carried = stored && !isContinued ? carryOver(stored.measurements, measurements) : undefined;
    return { ...samples, measurements: carried ?? measurements, isContinued: isContinued || !!carried, notices };
  } catch (error) {
    return { ...samples, trouble: noticeOf(error) };
  }
}
