import { min } from "d3-array";
import { messageOf } from "../src/errors.ts";
import type { Notice } from "../src/floor/reasons.ts";
import type { LiveScaler } from "../src/floor/scaler.ts";
import type { Workload } from "../src/floor/workload.ts";
import { HISTORY_WINDOW_MS } from "../src/forecast/contract.ts";
import { carryOver, sourceOf } from "../src/history/carry-over.ts";
import { openStore } from "../src/history/store.ts";
import type { StoredHistory } from "../src/history/stored.ts";
import { type Learned, learn } from "../src/learning/learn.ts";
import { lastSampleMs, type Measurements, overlay, STEP_MS } from "../src/learning/measurements.ts";
import { measure, type MeasureRequest } from "../src/prometheus/measure.ts";
import type { Series } from "../src/series.ts";
import type { Target } from "../src/target.ts";
import { alignDown } from "../src/time.ts";
import { noticeOf } from "./each-target.ts";
import type { ReadingServices } from "./services.ts";

export interface Inputs extends Pick<Learned, "target" | "origins" | "usualWaitMs"> {
  /** Demand, in requests a second at the usual mix. */
  history?: Series | undefined;
  measurements?: Measurements;
  workload?: Workload | undefined;
  /** Why there is no fresh history. What is stored may still be there. */
  trouble?: Notice | undefined;
  notices: Notice[];
  /** Keeps what was read and learned. Only a run calls this. */
  save?: (nowMs: number) => Promise<Notice[]>;
}

interface Samples {
  measurements: Measurements;
  /** Whether the stored samples, and so what was learned from them, belong to this query. */
  isContinued: boolean;
  trouble?: Notice;
  notices: Notice[];
}

async function readWorkload(scaler: LiveScaler | undefined): Promise<{ workload?: Workload; notices: Notice[] }> {
  try {
    return { workload: await scaler?.readWorkload(), notices: [] };
  } catch (error) {
    const message = `${messageOf(error)} Until then, starts are not measured and warm-ups not checked.`;
    return { notices: [{ code: "pods-not-read", message }] };
  }
}

async function readSamples(
  { prometheus }: ReadingServices,
  target: Target,
  stored: StoredHistory | undefined,
  tickMs: number,
  fleet: Pick<MeasureRequest, "scaler" | "servingSinceMs">,
): Promise<Samples> {
  const { demand } = target;
  const isContinued = stored?.source === sourceOf(demand);
  const startMs = alignDown(tickMs, STEP_MS) - HISTORY_WINDOW_MS;
  const known = overlay(startMs, HISTORY_WINDOW_MS / STEP_MS, isContinued ? [stored.measurements] : []);
  if (!demand || !prometheus) return { measurements: known, isContinued, notices: [] };
  try {
    const { measurements, notices } = await measure(prometheus, {
      demand,
      known,
      ...fleet,
      withHealth: target.capacityRps === undefined,
    });
    const carried = stored && !isContinued ? carryOver(stored.measurements, measurements) : undefined;
    return { measurements: carried ?? measurements, isContinued: isContinued || carried !== undefined, notices };
  } catch (error) {
    return { measurements: known, isContinued, trouble: noticeOf(error), notices: [] };
  }
}

/** Demand, capacity and cold start. Nothing that fails here stops the floor: schedules and held forecasts go on. */
export async function gatherInputs(
  services: ReadingServices,
  written: Target,
  tickMs: number,
  scaler?: LiveScaler,
): Promise<Inputs> {
  const { given, shelves } = services;
  if (given)
    return {
      target: written,
      history: given.series,
      notices: given.notices,
      origins: given.origin ? { history: given.origin } : {},
      usualWaitMs: 0,
    };

  const source = sourceOf(written.demand);
  const needsStore = written.demand !== undefined || written.measuresColdStart;
  const [store, pods] = await Promise.all([
    openStore(needsStore ? shelves : undefined, written.object, source),
    readWorkload(scaler),
  ]);
  const { workload } = pods;
  const servingSinceMs = min(workload?.replicas ?? [], ({ readyMs }) => readyMs);
  const { measurements, isContinued, trouble, notices } = await readSamples(services, written, store.history, tickMs, {
    scaler,
    servingSinceMs,
  });
  const knownCapacity = isContinued ? store.history?.capacity : undefined;
  const learned = learn({
    written,
    measurements,
    workload,
    knownCapacity,
    knownStarts: store.history?.starts ?? [],
    tickMs,
  });

  const { target, origins, usualWaitMs, capacity, starts } = learned;
  return {
    target,
    origins,
    usualWaitMs,
    history: lastSampleMs(measurements, "requests") === undefined ? undefined : learned.demand,
    measurements,
    workload,
    trouble,
    notices: [...store.notices, ...pods.notices, ...notices],
    // A mistyped query must not push out the history of the right one.
    save: trouble ? undefined : (nowMs) => store.save({ source, measurements, capacity, starts }, nowMs),
  };
}
