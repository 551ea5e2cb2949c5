import { sum } from "d3-array";
import { TargetError } from "../../errors.ts";
import type { Notice } from "../../floor/reasons.ts";
import { HISTORY_WINDOW_MS } from "../../forecast/contract.ts";
import { lastSampleMs, type Measurements, overlay, STEP_MS } from "../../learning/measurements.ts";
import type { ShortStep } from "../../store/history-format.ts";
import { alignDown, MINUTE_MS } from "../../time.ts";
import { counted } from "../../wording.ts";
import { badSamples } from "../samples.ts";
import type { OlderSamples } from "./backfill.ts";
import type { Shortfall } from "./cross-check.ts";
import type { PeriodSamples } from "./period.ts";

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

/** Puts what was read on top of what was known. */
export function merge(
  tickMs: number,
  known: Measurements | undefined,
  recent: PeriodSamples,
  older: OlderSamples,
): Measured {
  const all = [...older.samples, recent];
  const layers = all.map(({ measurements }) => measurements);
  const shortfalls = recent.shortfalls ?? [];
  return {
    measurements: inWindow(tickMs, known ? [known, ...layers] : layers),
    unreadUntilMs: older.unreadUntilMs,
    shortSteps: shortfalls.map(({ endMs, ready }) => [endMs, ready]),
    notices: [
      ...disagreement(shortfalls, tickMs),
      ...badSamples(sum(all, (period) => period.badSamples)),
      ...[...older.notices, ...all.flatMap(({ notices = [] }) => notices)].slice(0, 1),
    ],
  };
}
