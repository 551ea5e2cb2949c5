/** Evenly spaced request rates. `rates[i]` covers the step that ends at `startMs + (i + 1) * stepMs`. */
export interface Series {
  startMs: number;
  stepMs: number;
  /** Requests a second; NaN where the rate is unknown, which is not the same as zero. */
  rates: Float64Array;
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
