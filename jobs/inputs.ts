import { messageOf } from "../src/errors.ts";
import type { Notice } from "../src/floor/reasons.ts";
import type { LiveScaler } from "../src/floor/autoscaler.ts";
import type { Workload } from "../src/floor/workload.ts";
import { sourceOf } from "../src/sources/prometheus/carry-over.ts";
import { openStore } from "../src/store/history.ts";
import { type Learned, learn } from "../src/learning/learn.ts";
import { lastSampleMs, type Measurements } from "../src/learning/measurements.ts";
import type { Series } from "../src/series.ts";
import type { Target } from "../src/target.ts";
import { readSamples } from "./samples.ts";
import type { ReadingServices } from "../src/tick/services.ts";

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

const ONLY_OWN_PODS = "Another workload serves this model too, so only this one's own pods count.";

async function readWorkload(scaler: LiveScaler | undefined): Promise<{ workload?: Workload; notices: Notice[] }> {
  try {
    return { workload: await scaler?.readWorkload(), notices: [] };
  } catch (error) {
    const message = `${messageOf(error)} Until then, starts are not measured and warm-ups not checked.`;
    return { notices: [{ code: "pods-not-read", message }] };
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
  const samples = await readSamples(services, { target: written, stored: store.history, tickMs, scaler, workload });
  const { demand, hasNeighbour, measurements, isContinued, trouble, notices } = samples;
  const knownCapacity = isContinued ? store.history?.capacity : undefined;
  const learned = learn({
    written: { ...written, demand },
    measurements,
    workload,
    knownCapacity,
    knownStarts: store.history?.starts ?? [],
    tickMs,
  });

  const { target, origins, usualWaitMs, capacity, starts } = learned;
  return {
    target,
    origins: hasNeighbour ? { history: ONLY_OWN_PODS, ...origins } : origins,
    usualWaitMs,
    history: lastSampleMs(measurements, "requests") === undefined ? undefined : learned.demand,
    measurements,
    workload,
    trouble,
    notices: [...store.notices, ...pods.notices, ...notices],
    // A mistyped query must not push out the history of the right one.
    save: trouble ? undefined : (nowMs) => store.save({ source, measurements, hasNeighbour, capacity, starts }, nowMs),
  };
}
