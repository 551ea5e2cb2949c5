import { DAY_MS, type TimeRange } from "../time.ts";

/** No sample older than this affects a forecast. */
export const HISTORY_WINDOW_MS = 56 * DAY_MS;

export interface ForecastSettings {
  timezone: string;
  /** Local dates (yyyy-mm-dd) on which a day off is expected. */
  holidays: readonly string[];
  /** Past ranges that nothing is learned from. */
  exclude: readonly TimeRange[];
  /** The share of the time that the upper forecast should hold. */
  coverage: number;
  /** Requests a second that one replica serves well. */
  capacityRps: number;
  /** From a raise to replicas that serve. */
  leadMs: number;
  intervalMs: number;
}

/** What the forecast asks of one tick. Rates are the highest in [tick, tick + lead + interval). */
export interface ForecastPoint {
  timeMs: number;
  expectedRps: number;
  upperRps: number;
  /** The forecast floor, before any cap. Zero when no traffic is expected. */
  replicas: number;
}

export interface Forecast extends ForecastPoint {
  /** What set `replicas`: demand ahead, the load there is now, or a replica kept because it is wanted back soon. */
  cause: "demand" | "present-load" | "hold";
  /** The newest known sample, however old, and the replicas that it needs. */
  load: { timeMs: number; rps: number; replicas: number };
  /** The models that really made this forecast, so that a fallback shows under its own name. */
  models: string[];
  /** How much known history it rests on. */
  historyMs: number;
  /** The longest season that this much history can show. */
  season: "none" | "daily" | "weekly";
}

/** Both methods use samples up to the tick and no later, and give undefined when there are none. */
export interface Forecaster {
  /** With `coverage`, what a forecaster set to that coverage gives, from the same fit. */
  at(tickMs: number, coverage?: number): Forecast | undefined;
  /** A point for each tick from `tickMs` for `horizonMs`, all as seen from `tickMs`. The first agrees with `at`. */
  ahead(tickMs: number, horizonMs: number): ForecastPoint[] | undefined;
}
