import { lastKnownIndex, sampleTime, type Series } from "../series.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { localCalendar } from "./calendar.ts";
import { type DemandForecast, type Forecaster, type ForecastSettings, HISTORY_WINDOW_MS } from "./contract.ts";
import { createFitter } from "./fit.ts";
import { StepGrid } from "./step-grid.ts";

/** A pure function of history, settings and tick. Asking about ticks in order is fastest. */
export function createForecaster(history: Series, settings: ForecastSettings): Forecaster {
  const { intervalMs } = settings;
  const spanMs = settings.leadMs + intervalMs;
  const steps = new StepGrid(history, settings.exclude);
  const fitAt = createFitter(steps, localCalendar(steps, settings), spanMs);
  const stepsOf = (tickMs: number): [number, number] => [steps.at(tickMs), steps.before(tickMs + spanMs)];

  function at(timeMs: number): DemandForecast | undefined {
    const load = newestLoad(history, timeMs);
    if (!load) return undefined;
    const { predictor, historyMs } = fitAt(timeMs);
    const prediction = predictor?.predict(...stepsOf(timeMs));
    // The newest sample is often a step late, and some backends hide it, so that alone is no gap.
    const hasGap = timeMs - load.timeMs >= Math.max(2 * history.stepMs, 15 * MINUTE_MS);
    const basis = { models: predictor?.models ?? ["last-sample"], historyMs, season: longestSeason(historyMs) };
    return { timeMs, expectedRps: prediction?.expectedRps ?? load.rps, load, hasGap, ...basis, prediction };
  }

  function ahead(tickMs: number, horizonMs: number): DemandForecast[] | undefined {
    const now = at(tickMs);
    if (!now) return undefined;
    // A sample that is merely late must not turn the whole day into the plan for a gap.
    const isLate = !now.hasGap && steps.at(tickMs) > steps.at(now.load.timeMs + history.stepMs - 1);
    const { predictor } = fitAt(isLate ? now.load.timeMs : tickMs);
    return Array.from({ length: Math.max(1, Math.ceil(horizonMs / intervalMs)) }, (_, index) => {
      if (index === 0) return now;
      const timeMs = tickMs + index * intervalMs;
      const load = now.hasGap ? now.load : { timeMs, rps: 0 };
      if (!predictor) return { ...now, timeMs, load };
      const prediction = { ...predictor.predict(...stepsOf(timeMs)), earlierNeeds: [] };
      return { ...now, timeMs, expectedRps: prediction.expectedRps, load, prediction };
    });
  }

  return { at, ahead };
}

function newestLoad(history: Series, tickMs: number): DemandForecast["load"] | undefined {
  const index = lastKnownIndex(history, tickMs);
  const timeMs = sampleTime(history, index);
  if (index < 0 || timeMs - history.stepMs < tickMs - HISTORY_WINDOW_MS) return undefined;
  return { timeMs, rps: history.rates[index]! };
}

function longestSeason(historyMs: number): DemandForecast["season"] {
  if (historyMs >= 7 * DAY_MS) return "weekly";
  return historyMs >= DAY_MS ? "daily" : "none";
}
