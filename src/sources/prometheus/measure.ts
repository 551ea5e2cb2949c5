import { range, sum } from "d3-array";
import pMap from "p-map";
import { messageOf, TargetError } from "../../errors.ts";
import type { Notice } from "../../floor/reasons.ts";
import { HISTORY_WINDOW_MS } from "../../forecast/contract.ts";
import { lastSampleMs, type Measurements, overlay, STEP_MS } from "../../learning/measurements.ts";
import type { ShortStep } from "../../store/history-format.ts";
import { alignDown, DAY_MS, HOUR_MS, MINUTE_MS, type TimeRange } from "../../time.ts";
import { counted } from "../../wording.ts";
import { badSamples } from "../samples.ts";
import type { Shortfall } from "./cross-check.ts";
import type { PeriodSamples } from "./period.ts";

/** Samples can reach Prometheus late, as after a remote write that fell behind, so this much is read again. */
const REREAD_MS = 3 * HOUR_MS;
/** Keeps a query within Prometheus's limit of 11,000 points, and light on its memory. */
const LONGEST_PERIOD_MS = 7 * DAY_MS;
const PERIODS_AT_ONCE = 2;
const MAX_SHORT_STEPS = LONGEST_PERIOD_MS / STEP_MS;

export interface Measured {
  measurements: Measurements;
  unreadUntilMs: number | undefined;
  shortSteps: ShortStep[];
  notices: Notice[];
}

/** The samples that a tick may use: those of the history window, up to the tick's minute. */
export function inWindow(tickMs: number, layers: readonly Measurements[]): Measurements {
  const startMs = alignDown(tickMs, STEP_MS) - HISTORY_WINDOW_MS;
  const { minutes, ...steps } = overlay(startMs, HISTORY_WINDOW_MS / STEP_MS, layers);
  const minuteCount = Math.floor((tickMs - startMs) / MINUTE_MS);
  const untilTick = Object.entries(minutes ?? {}).map(([name, values]) => [name, values.subarray(0, minuteCount)]);
  return { ...steps, minutes: minutes && Object.fromEntries(untilTick) };
}

function split({ fromMs, toMs }: TimeRange): TimeRange[] {
  // The first cut is at a whole step, and leaves room for the minutes after the last one.
  const firstCutMs = alignDown(toMs - MINUTE_MS, STEP_MS) + STEP_MS - LONGEST_PERIOD_MS;
  const ends = [toMs, ...range(firstCutMs, fromMs, -LONGEST_PERIOD_MS)];
  return toMs > fromMs ? ends.map((endMs, index) => ({ fromMs: ends[index + 1] ?? fromMs, toMs: endMs })) : [];
}

/** The periods that Prometheus must be asked for, newest first. */
export function periodsToRead(tickMs: number, known: Measurements | undefined, unreadUntilMs = -Infinity): TimeRange[] {
  const [stepEndMs, toMs] = [alignDown(tickMs, STEP_MS), alignDown(tickMs, MINUTE_MS)];
  const startMs = stepEndMs - HISTORY_WINDOW_MS;
  const knownUntilMs = Math.min(stepEndMs, (known && lastSampleMs(known, "requests")) ?? -Infinity);
  const fromMs = Math.max(startMs, knownUntilMs - REREAD_MS);
  return [...split({ fromMs, toMs }), ...split({ fromMs: startMs, toMs: Math.min(fromMs, unreadUntilMs) })];
}

function disagreement(shortfalls: Shortfall[], tickMs: number): Notice[] {
  const latest = shortfalls.findLast(({ endMs }) => endMs > tickMs - STEP_MS);
  if (!latest) return [];
  const facts = `Prometheus has samples from only ${Math.round(latest.scraped)} of ${counted(latest.ready, "ready replica")}`;
  const message = `${facts}, so present demand is unknown. Check that every pod is scraped, and matches the target's model and labels.`;
  return [{ code: "samples-disagree", message }];
}

/** A Prometheus that lost its disk also lost the hour that is not stored yet, which may have held a surge. */
export function refuseLostSamples({ measurements }: Measured, recent: PeriodSamples): void {
  const { startMs } = recent.measurements;
  const stored = measurements.columns.requests!.subarray((startMs - measurements.startMs) / STEP_MS);
  const hasSamples = lastSampleMs(recent.measurements, "requests") !== undefined || !!recent.shortfalls?.length;
  if (hasSamples || stored.at(-1) === 0 || !stored.some((rate) => rate > 0)) return;
  throw new TargetError(
    "no-series",
    "Prometheus no longer has the samples that it gave before. Check that it keeps its data, and scrapes the pods.",
  );
}

/** Reads older periods until one fails. The rest are left for the next tick, so that weeks of history cannot delay a floor. */
export async function readOlder(
  periods: readonly TimeRange[],
  read: (period: TimeRange) => Promise<PeriodSamples>,
): Promise<{ samples: PeriodSamples[]; unreadUntilMs?: number; notices: Notice[] }> {
  let failure: { untilMs: number; message: string } | undefined;
  async function readUnlessFailed(period: TimeRange): Promise<PeriodSamples[]> {
    try {
      return failure ? [] : [await read(period)];
    } catch (error) {
      if (period.toMs > (failure?.untilMs ?? -Infinity)) failure = { untilMs: period.toMs, message: messageOf(error) };
      return [];
    }
  }
  const samples = (await pMap(periods, readUnlessFailed, { concurrency: PERIODS_AT_ONCE })).flat();
  if (!failure) return { samples, notices: [] };
  const message = `Older history was not read, and the next tick will try again. ${failure.message}`;
  return { samples, unreadUntilMs: failure.untilMs, notices: [{ code: "extras-not-read", message }] };
}

/** Puts what was read on top of what was known. */
export function merge(
  tickMs: number,
  known: Measurements | undefined,
  recent: PeriodSamples,
  older: Awaited<ReturnType<typeof readOlder>>,
): Measured {
  const all = [...older.samples, recent];
  const layers = all.map(({ measurements }) => measurements);
  const shortfalls = recent.shortfalls ?? [];
  return {
    measurements: inWindow(tickMs, known ? [known, ...layers] : layers),
    unreadUntilMs: older.unreadUntilMs,
    shortSteps: shortfalls.slice(-MAX_SHORT_STEPS).map(({ endMs, ready }) => [endMs, ready]),
    notices: [
      ...disagreement(shortfalls, tickMs),
      ...badSamples(sum(all, (period) => period.badSamples)),
      ...[...older.notices, ...all.flatMap(({ notices = [] }) => notices)].slice(0, 1),
    ],
  };
}
