import type { Prediction } from "../../models/contract.ts";
import { lastKnownIndex, sampleTime, type Series } from "../series.ts";
import { DAY_MS } from "../time.ts";
import { localCalendar } from "./calendar.ts";
import {
  type Forecast,
  type Forecaster,
  type ForecastPoint,
  type ForecastSettings,
  HISTORY_WINDOW_MS,
} from "./contract.ts";
import { createLearner } from "./learner.ts";
import { ratesOf, replicasForLoad, replicasToAdd, replicasToKeep, type Sizing } from "./sizing.ts";
import { Steps } from "./steps.ts";

/** A sample is the present load until it is this many of the models' steps old. */
const FRESH_STEPS = 2;

/** A pure function of history, settings and tick. Asking about ticks in order is fastest. */
export function createForecaster(history: Series, settings: ForecastSettings): Forecaster {
  const { capacityRps, intervalMs } = settings;
  const spanMs = settings.leadMs + intervalMs;
  const steps = new Steps(history, settings.exclude);
  const learnedBy = createLearner(steps, localCalendar(steps, settings), spanMs);
  const stepsOf = (tickMs: number): [number, number] => [steps.at(tickMs), steps.before(tickMs + spanMs)];
  const isFresh = (load: Forecast["load"], tickMs: number): boolean =>
    tickMs - load.timeMs < FRESH_STEPS * steps.stepMs;

  function at(tickMs: number, coverage = settings.coverage): Forecast | undefined {
    const sizing = { capacityRps, coverage };
    const load = newestLoad(history, tickMs, sizing);
    if (!load) return undefined;
    const { outlook, historyMs } = learnedBy(tickMs);
    const basis = { load, historyMs, season: longestSeason(historyMs) };
    if (!outlook) {
      const point = { timeMs: tickMs, expectedRps: load.rps, upperRps: load.rps, replicas: load.replicas };
      return { ...point, ...basis, cause: "present-load", models: ["last-sample"] };
    }
    const prediction = outlook.predict(...stepsOf(tickMs));
    const point = pointOf(tickMs, prediction, sizing);
    const present = isFresh(load, tickMs) ? load.replicas : 0;
    const replicas = Math.max(point.replicas, present, replicasToKeep(prediction, sizing, outlook.earlierNeeds));
    const cause = replicas === point.replicas ? "demand" : replicas === present ? "present-load" : "hold";
    return { ...point, ...basis, replicas, cause, models: outlook.models };
  }

  function ahead(tickMs: number, horizonMs: number): ForecastPoint[] | undefined {
    const now = at(tickMs);
    if (!now) return undefined;
    const { expectedRps, upperRps, replicas } = now;
    // A sample that is merely late must not turn the whole day into the plan for a gap.
    const isLate = isFresh(now.load, tickMs) && steps.at(tickMs) > steps.at(now.load.timeMs + history.stepMs - 1);
    const { outlook } = learnedBy(isLate ? now.load.timeMs : tickMs);
    return Array.from({ length: Math.max(1, Math.ceil(horizonMs / intervalMs)) }, (_, index) => {
      const timeMs = tickMs + index * intervalMs;
      if (index === 0 || !outlook) return { timeMs, expectedRps, upperRps, replicas };
      return pointOf(timeMs, outlook.predict(...stepsOf(timeMs)), settings);
    });
  }

  return { at, ahead };
}

function pointOf(timeMs: number, prediction: Prediction, sizing: Sizing): ForecastPoint {
  return { timeMs, ...ratesOf(prediction, sizing.coverage), replicas: replicasToAdd(prediction, sizing) };
}

function newestLoad(history: Series, tickMs: number, sizing: Sizing): Forecast["load"] | undefined {
  const index = lastKnownIndex(history, tickMs);
  const timeMs = sampleTime(history, index);
  if (index < 0 || timeMs - history.stepMs < tickMs - HISTORY_WINDOW_MS) return undefined;
  const rps = history.rates[index]!;
  return { timeMs, rps, replicas: replicasForLoad(rps, sizing) };
}

function longestSeason(historyMs: number): Forecast["season"] {
  if (historyMs >= 7 * DAY_MS) return "weekly";
  return historyMs >= DAY_MS ? "daily" : "none";
}
