import { noticeOf } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { Forecaster } from "../forecast/contract.ts";
import { createForecaster } from "../forecast/forecaster.ts";
import { peakIn, type Series } from "../series.ts";
import { coveredRange, isSized, leadMs, type Target, tickOf } from "../target.ts";
import { isoTime } from "../time.ts";
import type { Forecast, Observation } from "./types.ts";

const NO_CAPACITY: Notice = {
  code: "no-capacity",
  message:
    "Capacity cannot be learned yet. That needs an hour of healthy traffic and vLLM's gauges. Wait, or set capacity.",
};

function forecasterFor(target: Target, demand: Series): Forecaster {
  return createForecaster(demand, { ...target, leadMs: leadMs(target) });
}

function forecastAt(forecaster: Forecaster, tickMs: number): Forecast {
  const demand = forecaster.at(tickMs);
  if (demand) return { kind: "forecast", demand };
  const message = `The history has no usable sample in the weeks up to ${isoTime(tickMs)}.`;
  return { kind: "unavailable", cause: { code: "no-series", message } };
}

function latestError(forecaster: Forecaster, demand: Series, target: Target, tickMs: number): number | undefined {
  const madeMs = tickOf(target, tickMs - leadMs(target) - target.intervalMs);
  const [expectedRps, actualRps] = [forecaster.at(madeMs)?.expectedRps, peakIn(demand, coveredRange(target, madeMs))];
  return expectedRps === undefined || actualRps === undefined ? undefined : expectedRps - actualRps;
}

/** The forecast for the observation's tick, then for each later tick within `horizonMs`, all made now. */
export function forecastAhead(
  { target, nowMs, history: { demand, error } }: Observation,
  horizonMs: number,
): Forecast[] {
  if (!demand) return [error ? { kind: "unavailable", cause: error } : { kind: "schedules-only" }];
  if (!isSized(target)) return [{ kind: "unavailable", cause: error ?? NO_CAPACITY }];
  try {
    const [forecaster, tickMs] = [forecasterFor(target, demand), tickOf(target, nowMs)];
    // Earlier ticks come first, because a forecaster must be fitted again to go back in time.
    const errorRps = latestError(forecaster, demand, target, tickMs);
    const outage = error && { cause: error, previous: forecaster.at(tickMs - target.intervalMs) };
    const present = forecastAt(forecaster, tickMs);
    if (present.kind !== "forecast") return [present];
    const later = horizonMs > target.intervalMs ? forecaster.ahead(tickMs, horizonMs)!.slice(1) : [];
    return [{ ...present, outage, errorRps }, ...later.map((each) => ({ ...present, demand: each, outage }))];
  } catch (fault) {
    // Schedules and the last floor must still apply after a bug in the forecast.
    return [{ kind: "unavailable", cause: noticeOf(fault) }];
  }
}

export function forecast(observation: Observation): Forecast {
  return forecastAhead(observation, 0)[0]!;
}

/** Gives the forecast that each past tick would have made, from only the samples before it. */
export function pastForecasts(target: Target, demand: Series): (tickMs: number) => Forecast {
  const forecaster = forecasterFor(target, demand);
  // Replays at several coverages ask about the same tick in turn.
  let latest: { tickMs: number; made: Forecast } | undefined;
  return (tickMs) =>
    (latest = latest?.tickMs === tickMs ? latest : { tickMs, made: forecastAt(forecaster, tickMs) }).made;
}
