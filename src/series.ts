import type { TimeRange } from "./time.ts";

/** Evenly spaced request rates. `rates[i]` covers the step that ends at `startMs + (i + 1) * stepMs`. */
export interface Series {
  startMs: number;
  stepMs: number;
  /** Requests a second; NaN where the rate is unknown, which is not the same as zero. */
  rates: Float64Array;
  /** Samples up to this time are five-minute means, repeated for each of their steps. */
  coarseUntilMs?: number | undefined;
}

/** The stamp of a sample: the end of its step. */
export function sampleTime(series: Series, index: number): number {
  return series.startMs + (index + 1) * series.stepMs;
}

/** The index of the newest step that is complete at `timeMs`. It may lie outside the series. */
export function indexAt(series: Series, timeMs: number): number {
  return Math.floor((timeMs - series.startMs) / series.stepMs) - 1;
}

/** The index of the newest known sample at `timeMs`, or -1. */
export function lastKnownIndex(series: Series, timeMs: number): number {
  let index = Math.min(indexAt(series, timeMs), series.rates.length - 1);
  while (index >= 0 && Number.isNaN(series.rates[index])) index--;
  return Math.max(index, -1);
}

/** The highest known rate of the steps that touch a range. */
export function peakIn(series: Series, { fromMs, toMs }: TimeRange): number | undefined {
  const [first, last] = [indexAt(series, fromMs) + 1, indexAt(series, toMs - 1) + 1];
  let peak = -1;
  for (let index = Math.max(0, first); index <= last && index < series.rates.length; index++) {
    if (series.rates[index]! > peak) peak = series.rates[index]!;
  }
  return peak < 0 ? undefined : peak;
}

/** Without the unknown steps at either end. */
export function knownPart(series: Series): Series {
  const { startMs, stepMs, rates } = series;
  const isKnown = (rate: number): boolean => !Number.isNaN(rate);
  const first = Math.max(0, rates.findIndex(isKnown));
  return {
    ...series,
    startMs: startMs + first * stepMs,
    rates: rates.subarray(first, rates.findLastIndex(isKnown) + 1),
  };
}
