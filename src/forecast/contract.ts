import type { DemandPrediction } from "../../models/demand-model.ts";
import { DAY_MS, type TimeRange } from "../time.ts";

/** No sample older than this affects a forecast. */
export const HISTORY_WINDOW_MS = 56 * DAY_MS;

export interface ForecastSettings {
  timezone: string;
  /** Local dates (yyyy-mm-dd) on which a day off is expected. */
  holidays: readonly string[];
  /** Past ranges that nothing is learned from. */
  exclude: readonly TimeRange[];
  /** From a raise to replicas that serve. */
  leadMs: number;
  intervalMs: number;
}

/** Demand in the time that one tick covers: [tick, tick + lead + interval). */
export interface DemandForecast {
  readonly timeMs: number;
  readonly expectedRps: number;
  /** The newest known sample, however old. */
  readonly load: { readonly timeMs: number; readonly rps: number };
  /** Whether that sample is too old to be the present load. */
  readonly hasGap: boolean;
  /** The models that really made this forecast, so that a fallback shows under its own name. */
  readonly models: string[];
  /** How much known history it rests on. */
  readonly historyMs: number;
  /** The longest season that this much history can show. */
  readonly season: "none" | "daily" | "weekly";
  /** For sizing.ts only. Undefined when there is nothing to learn from. */
  readonly prediction: DemandPrediction | undefined;
}

/** Both methods use samples up to the tick and no later, and give undefined when there are none. */
export interface Forecaster {
  at(tickMs: number): DemandForecast | undefined;
  /** A forecast for each tick from `tickMs` for `horizonMs`, all as seen from `tickMs`. The first equals `at`. */
  ahead(tickMs: number, horizonMs: number): DemandForecast[] | undefined;
}
