import { clamp } from "../../models/statistics.ts";
import { lastKnownIndex, sampleTime, type Series } from "../series.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { localCalendar } from "./calendar.ts";
import {
  type DemandForecast,
  type Evidence,
  type Forecaster,
  type ForecastSettings,
  HISTORY_WINDOW_MS,
} from "./contract.ts";
import { createFitter } from "./fit.ts";
import { StepGrid } from "./step-grid.ts";

/** A replica that the forecast asked for within this time may be kept at a lower chance of being needed. */
const KEEP_MS = 30 * MINUTE_MS;
/** Means over several minutes hide the busiest one, which is taken to be this much higher. */
const BURST_ALLOWANCE = { fiveMinutes: 0.05, longer: 0.1 };

/** A pure function of history, settings and tick. Asking about ticks in order is fastest. */
export function createForecaster(history: Series, settings: ForecastSettings): Forecaster {
  const { leadMs, intervalMs } = settings;
  const steps = new StepGrid(history, settings.exclude);
  const fitAt = createFitter(steps, localCalendar(steps, settings), leadMs + intervalMs);
  const rangeOf = (tickMs: number) => ({ from: steps.at(tickMs), to: steps.before(tickMs + leadMs + intervalMs) });
  const startingTicks = Math.floor(leadMs / intervalMs);
  const earlierTicks = startingTicks + Math.ceil(KEEP_MS / intervalMs);
  const remembered = new Map<number, DemandForecast | undefined>();

  /** A tick's forecast without the evidence of earlier ticks. */
  function alone(timeMs: number): DemandForecast | undefined {
    const load = newestLoad(history, timeMs);
    if (!load) return undefined;
    const burstAllowance = burstAllowanceAt(history, load.timeMs);
    const { predict, models, historyMs } = fitAt(timeMs, burstAllowance);
    const prediction = predict?.(rangeOf(timeMs));
    const hasGap = steps.isStale(load.timeMs, timeMs);
    const evidence = [{ presentRps: hasGap ? 0 : load.rps, prediction }];
    const basis = { models, historyMs, season: longestSeason(historyMs), burstAllowance };
    return {
      timeMs,
      expectedRps: prediction?.expectedRps ?? load.rps,
      load,
      hasGap,
      ...basis,
      evidence,
      startingTicks,
    };
  }

  function recall(timeMs: number): DemandForecast | undefined {
    if (!remembered.has(timeMs)) remembered.set(timeMs, alone(timeMs));
    return remembered.get(timeMs);
  }

  function at(tickMs: number): DemandForecast | undefined {
    const oldestMs = tickMs - earlierTicks * intervalMs;
    // Going back in time means training again, so the tick before this one is made cheap to ask about as well.
    if (!remembered.has(tickMs)) recall(oldestMs - intervalMs);
    const evidence: Evidence[] = [];
    for (let timeMs = oldestMs; timeMs <= tickMs; timeMs += intervalMs)
      evidence.unshift(...(recall(timeMs)?.evidence ?? []));
    for (const timeMs of remembered.keys()) {
      if (timeMs < oldestMs - intervalMs || timeMs > tickMs + intervalMs) remembered.delete(timeMs);
    }
    const now = recall(tickMs);
    return now && { ...now, evidence };
  }

  function ahead(tickMs: number, horizonMs: number): DemandForecast[] | undefined {
    const now = at(tickMs);
    if (!now) return undefined;
    const { predict } = fitAt(tickMs, now.burstAllowance);
    return Array.from({ length: Math.max(1, Math.ceil(horizonMs / intervalMs)) }, (_, index) => {
      if (index === 0) return now;
      const timeMs = tickMs + index * intervalMs;
      const prediction = predict?.(rangeOf(timeMs));
      const expectedRps = prediction?.expectedRps ?? now.expectedRps;
      const load = now.hasGap ? now.load : { timeMs, rps: 0 };
      return { ...now, timeMs, expectedRps, load, evidence: [{ presentRps: 0, prediction }] };
    });
  }

  return { at, ahead };
}

function newestLoad(history: Series, tickMs: number): DemandForecast["load"] | undefined {
  const index = lastKnownIndex(history, tickMs);
  const timeMs = sampleTime(history, index);
  // The margin keeps the ticks just before this one inside the window too.
  if (index < 0 || timeMs < tickMs - HISTORY_WINDOW_MS + 7 * DAY_MS) return undefined;
  return { timeMs, rps: history.rates[index]! };
}

/** The allowance fades out over the first day of one-minute samples, while the model learns the real bursts. */
function burstAllowanceAt({ stepMs, coarseUntilMs = -Infinity }: Series, timeMs: number): number {
  if (stepMs > 5 * MINUTE_MS) return BURST_ALLOWANCE.longer;
  return BURST_ALLOWANCE.fiveMinutes * (stepMs > MINUTE_MS ? 1 : clamp(1 - (timeMs - coarseUntilMs) / DAY_MS, 0, 1));
}

function longestSeason(historyMs: number): DemandForecast["season"] {
  if (historyMs >= 7 * DAY_MS) return "weekly";
  return historyMs >= DAY_MS ? "daily" : "none";
}
