import { range } from "d3-array";
import pMap from "p-map";
import { messageOf } from "../../errors.ts";
import type { Notice } from "../../floor/reasons.ts";
import { HISTORY_WINDOW_MS } from "../../forecast/contract.ts";
import { lastSampleMs, type Measurements, STEP_MS } from "../../learning/measurements.ts";
import { alignDown, DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../../time.ts";
import type { PeriodSamples } from "./period.ts";
import type { ModelSeries } from "./series.ts";

// A tick needs the newest samples. Older ones are read as time allows, and the rest is left for the next tick.

/** Samples can reach Prometheus late, as after a remote write that fell behind, so this much is read again. */
const REREAD_MS = 3 * HOUR_MS;
/** A week of minutes is within Prometheus's limit of 11,000 points. */
const MAX_PERIOD_DAYS = 7;
/** Larger workloads are read in shorter periods, so that a query does not time out. This is ten pods' week at 15 s. */
const SCRAPES_PER_PERIOD = 400_000;
const PERIODS_AT_ONCE = 2;
/** After this much of a run, no older period is begun. The time that is left is for other targets' newest samples. */
const BACKFILL_MS = 45 * SECOND_MS;

export interface ReadingPlan {
  newest: TimeRange;
  older: TimeRange[];
}

export interface OlderSamples {
  samples: PeriodSamples[];
  unreadUntilMs?: number;
  notices: Notice[];
}

/** What Prometheus must be asked for. The newest range is at most a day long. */
export function planReading(tickMs: number, known: Measurements | undefined, unreadUntilMs = -Infinity): ReadingPlan {
  const stepEndMs = alignDown(tickMs, STEP_MS);
  const startMs = stepEndMs - HISTORY_WINDOW_MS;
  const knownUntilMs = Math.min(stepEndMs, (known && lastSampleMs(known, "requests")) ?? -Infinity);
  const newFromMs = Math.max(startMs, knownUntilMs - REREAD_MS);
  const fromMs = Math.max(newFromMs, stepEndMs - DAY_MS);
  return {
    newest: { fromMs, toMs: alignDown(tickMs, MINUTE_MS) },
    older: [
      { fromMs: newFromMs, toMs: fromMs },
      { fromMs: startMs, toMs: Math.min(newFromMs, unreadUntilMs) },
    ].filter((each) => each.toMs > each.fromMs),
  };
}

/** Cuts ranges into periods that one query can cover, newest first. */
export function toPeriods(ranges: readonly TimeRange[], series: ModelSeries | undefined): TimeRange[] {
  const scrapesPerDay = series ? (series.pods.length * (series.copies?.count ?? 1) * DAY_MS) / series.scrapeMs : 0;
  const periodMs = DAY_MS * Math.max(1, Math.min(MAX_PERIOD_DAYS, Math.floor(SCRAPES_PER_PERIOD / scrapesPerDay)));
  return ranges.flatMap(({ fromMs, toMs }) =>
    range(toMs, fromMs, -periodMs).map((endMs) => ({ fromMs: Math.max(fromMs, endMs - periodMs), toMs: endMs })),
  );
}

/** All targets of a run share its signal, so the signal stands for the run. */
const runStartsMs = new WeakMap<AbortSignal, number>();

/** Says whether a run still has time for older periods. Commands with no deadline always have. */
export function backfillClock(signal: AbortSignal | undefined): () => boolean {
  if (!signal) return () => true;
  const startMs = runStartsMs.get(signal) ?? performance.now();
  runStartsMs.set(signal, startMs);
  return () => performance.now() - startMs < BACKFILL_MS;
}

/** Reads periods until one fails or the time is used up. */
export async function readOlder(
  periods: readonly TimeRange[],
  read: (period: TimeRange) => Promise<PeriodSamples>,
  hasTime: () => boolean,
): Promise<OlderSamples> {
  let stop: { untilMs: number; cause: string } | undefined;
  function leave({ toMs }: TimeRange, cause: string): PeriodSamples[] {
    if (toMs > (stop?.untilMs ?? -Infinity)) stop = { untilMs: toMs, cause };
    return [];
  }
  async function readPeriod(period: TimeRange): Promise<PeriodSamples[]> {
    if (stop || !hasTime()) return leave(period, "This run had no more time for it.");
    return read(period).then(
      (samples) => [samples],
      (error: unknown) => leave(period, messageOf(error)),
    );
  }
  const samples = (await pMap(periods, readPeriod, { concurrency: PERIODS_AT_ONCE })).flat();
  if (!stop) return { samples, notices: [] };
  const message = `Some older history is not read yet, and the next tick will continue. ${stop.cause}`;
  return { samples, unreadUntilMs: stop.untilMs, notices: [{ code: "extras-not-read", message }] };
}
