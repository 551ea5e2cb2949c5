import { mean, sum } from "d3-array";

import { type Measurements, STEP_MS, valueAt } from "../learning/measurements.ts";
import { indexAt, peakIn, type Series } from "../series.ts";
import { coveredRange, type SizedTarget } from "../target.ts";
import { MINUTE_MS, type TimeRange } from "../time.ts";
import { localTime } from "../wording.ts";

export interface ForecastPoint {
  timeMs: number;
  expectedRps: number;
  upperRps: number;
}

export interface ForecastScore {
  /** Each as it was made at its tick. */
  forecasts: ForecastPoint[];
  expectedPeakRps: number;
  actualPeakRps: number;
  /** The mean miss, as a share of demand. Not finite after a day with none. */
  error: number;
  /** The share of ticks at which the upper forecast held. */
  held: number;
}

export interface Yesterday extends ForecastScore {
  range: TimeRange;
  /** Absent where Prometheus does not say how many replicas served. */
  minutesShort: number | undefined;
  firstTokenSeconds: number | undefined;
  queueSeconds: number | undefined;
  floorReplicaHours: number;
  /** Whether those are worked out by replaying the day, rather than recorded by kube-state-metrics. */
  isReplayed: boolean;
}

export function previousDay(nowMs: number, timezone: string): TimeRange {
  const today = localTime(nowMs, timezone).startOf("day");
  return { fromMs: today.minus({ days: 1 }).startOf("day").toMillis(), toMs: today.toMillis() };
}

/** Each forecast is held against the highest rate of the stretch that it was for. */
export function scoreForecasts(
  target: SizedTarget,
  series: Series,
  forecasts: ForecastPoint[],
): ForecastScore | undefined {
  const pairs = forecasts.flatMap((forecast) => {
    const actualRps = peakIn(series, coveredRange(target, forecast.timeMs));
    return actualRps === undefined ? [] : [{ ...forecast, actualRps }];
  });
  if (pairs.length === 0) return undefined;
  return {
    forecasts,
    expectedPeakRps: Math.max(...pairs.map(({ expectedRps }) => expectedRps)),
    actualPeakRps: Math.max(...pairs.map(({ actualRps }) => actualRps)),
    error:
      sum(pairs, ({ expectedRps, actualRps }) => Math.abs(expectedRps - actualRps)) /
      sum(pairs, ({ actualRps }) => actualRps),
    held: mean(pairs, ({ upperRps, actualRps }) => Number(actualRps <= upperRps))!,
  };
}

export function minutesUnderCapacity(
  target: SizedTarget,
  series: Series,
  measurements: Measurements | undefined,
  range: TimeRange,
): number | undefined {
  if (!measurements?.columns.replicas) return undefined;
  let minutes = 0;
  for (let index = indexAt(series, range.fromMs) + 1; index <= indexAt(series, range.toMs); index++) {
    if (
      series.rates[index]! >
      valueAt(measurements, "replicas", Math.floor((index * series.stepMs) / STEP_MS)) * target.capacityRps
    )
      minutes += series.stepMs / MINUTE_MS;
  }
  return minutes;
}
