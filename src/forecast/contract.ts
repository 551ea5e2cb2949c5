import type { Prediction } from "../../models/demand-model.ts";
import { DAY_MS, type TimeRange } from "../time.ts";

/** No sample older than this affects a forecast. It takes 62 days to see the turn of a month twice. */
export const HISTORY_WINDOW_MS = 63 * DAY_MS;

export interface ForecastSettings {
  timezone: string;
  /** Local dates (yyyy-mm-dd) and calendars of public holidays, such as DE-BY. */
  holidays: readonly string[];
  /** Past ranges that nothing is learned from. */
  exclude: readonly TimeRange[];
  /** In those with `traffic`, demand is expected to be a multiple of the usual. */
  events: readonly (TimeRange & { traffic?: number | undefined })[];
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
  /** The share that is added to demand because recent history has only means over several minutes. Otherwise 0. */
  readonly burstAllowance: number;
  /** For sizing.ts only: what this tick knows, and what the ticks before it knew, the latest first. */
  readonly evidence: readonly Evidence[];
  /** For sizing.ts only: how many of those earlier ticks may have started a replica that is not ready yet. */
  readonly startingTicks: number;
}

/** What one tick knew about demand. */
export interface Evidence {
  /** The present load, or 0 in a gap. */
  readonly presentRps: number;
  /** Undefined when there is nothing to learn from. */
  readonly prediction: Prediction | undefined;
  /** Each tick is sized again by the ticks that follow it, so sizing.ts keeps its results here. */
  needs?: readonly Need[];
}

/** What one tick calls for on its own, at one capacity and coverage. */
export interface Need {
  capacityRps: number;
  coverage: number;
  /** Replicas for the demand ahead, for the present load too, and if the replicas already run. */
  demand: number;
  wanted: number;
  kept: number;
}

/** Both methods use samples up to the tick and no later, and give undefined when there are none. */
export interface Forecaster {
  at(tickMs: number): DemandForecast | undefined;
  /** A forecast for each tick from `tickMs` for `horizonMs`, all as seen from `tickMs`. The first equals `at`. */
  ahead(tickMs: number, horizonMs: number): DemandForecast[] | undefined;
}
