import { DateTime } from "luxon";
import type { DemandForecast, ForecastSettings } from "../../src/forecast/contract.ts";
import { createForecaster } from "../../src/forecast/forecaster.ts";
import { size, type Sizing } from "../../src/forecast/sizing.ts";
import { indexAt, sampleTime, type Series } from "../../src/series.ts";
import { generateTraffic, type TrafficRecipe } from "../../src/demo/traffic.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";

export type Settings = ForecastSettings & Sizing;

/** One replica serves one request a second, so rates read as replicas. */
export const SETTINGS: Settings = {
  timezone: "UTC",
  holidays: [],
  exclude: [],
  events: [],
  coverage: 0.95,
  capacityRps: 1,
  leadMs: 11 * MINUTE_MS,
  intervalMs: 5 * MINUTE_MS,
};

const MONDAY_MS = Date.parse("2025-01-06T00:00:00Z");

/** Day 0 is a Monday. */
export function time(day: number, hour = 0, minute = 0): number {
  return MONDAY_MS + day * DAY_MS + hour * HOUR_MS + minute * MINUTE_MS;
}

export function localTime(iso: string, zone: string): number {
  return DateTime.fromISO(iso, { zone }).toMillis();
}

/** 20 from 09:00 to 17:00 on working days and 2 otherwise. The edges are sharp, so reacting is never enough. */
export function office(weekend = [6, 7], idle = 2): TrafficRecipe["shape"] {
  return (local) => (!weekend.includes(local.weekday) && local.hour >= 9 && local.hour < 17 ? 20 : idle);
}

/** A smooth day from 4 at 02:00 to 20 at 14:00. */
export const wave: TrafficRecipe["shape"] = (local) =>
  12 - 8 * Math.cos((2 * Math.PI * (local.hour + local.minute / 60 - 2)) / 24);

export function traffic(days: number, shape: TrafficRecipe["shape"], recipe: Partial<TrafficRecipe> = {}): Series {
  return generateTraffic({ startMs: MONDAY_MS, days, shape, ...recipe });
}

/** A copy in which the samples between two times are changed. */
export function altered(series: Series, fromMs: number, toMs: number, change: (rate: number) => number): Series {
  const rates = series.rates.map((rate, index) => {
    const endMs = sampleTime(series, index);
    return endMs > fromMs && endMs <= toMs ? change(rate) : rate;
  });
  return { ...series, rates };
}

/** A forecaster whose forecasts are sized too. */
export function forecasterOf(series: Series, changes: Partial<Settings> = {}) {
  const settings = { ...SETTINGS, ...changes };
  const forecaster = createForecaster(series, settings);
  const sized = (forecast: DemandForecast) => ({ ...forecast, ...size(forecast, settings) });
  return {
    at(tickMs: number) {
      const forecast = forecaster.at(tickMs);
      return forecast && sized(forecast);
    },
    ahead: (tickMs: number, horizonMs: number) => forecaster.ahead(tickMs, horizonMs)?.map(sized),
  };
}

export function ticks(fromMs: number, toMs: number): number[] {
  const count = Math.ceil((toMs - fromMs) / SETTINGS.intervalMs);
  return Array.from({ length: count }, (_, index) => fromMs + index * SETTINGS.intervalMs);
}

export function floors(forecaster: ReturnType<typeof forecasterOf>, fromMs: number, toMs: number): number[] {
  return ticks(fromMs, toMs).map((tickMs) => forecaster.at(tickMs)!.replicas);
}

/** The floors against the demand of one lead later: the share of it left unserved, and replicas for each one needed. */
export function outcome(series: Series, fromMs: number, toMs: number, settings: Partial<Settings> = {}) {
  const forecaster = forecasterOf(series, settings);
  const leadMs = settings.leadMs ?? SETTINGS.leadMs;
  let [unserved, paid, demand] = [0, 0, 0];
  for (const tickMs of ticks(fromMs, toMs)) {
    const { replicas } = forecaster.at(tickMs)!;
    const rate = series.rates[indexAt(series, tickMs + leadMs) + 1]!;
    unserved += Math.max(0, rate - replicas);
    paid += replicas;
    demand += rate;
  }
  return { unserved: unserved / demand, paid: paid / demand };
}
