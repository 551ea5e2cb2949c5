import type { Prediction } from "../../models/contract.ts";
import { DemandModel } from "../../models/demand-model.ts";
import { lastKnownIndex, sampleTime, type Series } from "../series.ts";
import { alignDown, DAY_MS, MINUTE_MS } from "../time.ts";
import { localCalendar } from "./calendar.ts";
import {
  type Forecast,
  type Forecaster,
  type ForecastPoint,
  type ForecastSettings,
  HISTORY_WINDOW_MS,
} from "./contract.ts";
import { expectedRate, replicasFor, replicasForLoad, upperRate } from "./sizing.ts";
import { Steps } from "./steps.ts";

const HOLD_MINUTES = 30;
const KEEP_RATIO = 0.7;
const ADD_RATIO = 1;

interface Learner {
  anchorMs: number;
  nextStep: number;
  knownSteps: number;
  model?: DemandModel;
}

export function createForecaster(history: Series, settings: ForecastSettings): Forecaster {
  const { capacityRps, intervalMs } = settings;
  const spanMs = settings.leadMs + intervalMs;
  const steps = new Steps(history, settings.exclude);
  const calendar = localCalendar(steps, settings);
  const learners = new Map<number, Learner>();

  function learnerAt(tickMs: number): Learner {
    const anchorMs = alignDown(tickMs, HISTORY_WINDOW_MS / 2) - HISTORY_WINDOW_MS / 2;
    const current = steps.at(tickMs);
    const horizon = steps.before(tickMs + spanMs) - current + 1;
    let learner = learners.get(horizon);
    if (learner?.anchorMs !== anchorMs || learner.nextStep > current) {
      learner = { anchorMs, nextStep: steps.before(anchorMs) + 1, knownSteps: 0 };
      learners.set(horizon, learner);
    }
    for (; learner.nextStep < current; learner.nextStep++) {
      const rate = steps.rateOf(learner.nextStep);
      if (!Number.isNaN(rate)) {
        learner.model ??= new DemandModel(calendar, horizon, learner.nextStep);
        learner.knownSteps++;
      }
      learner.model?.observe(rate);
    }
    return learner;
  }

  function pointOf(timeMs: number, prediction: Prediction, coverage: number): ForecastPoint {
    return {
      timeMs,
      expectedRps: expectedRate(prediction),
      upperRps: upperRate(prediction, coverage),
      replicas: replicasFor(prediction, capacityRps, 1 - ADD_RATIO * (1 - coverage)),
    };
  }

  function at(tickMs: number, coverage = settings.coverage): Forecast | undefined {
    const index = lastKnownIndex(history, tickMs);
    const timeMs = sampleTime(history, index);
    if (index < 0 || timeMs - history.stepMs < tickMs - HISTORY_WINDOW_MS) return undefined;
    const rps = history.rates[index]!;
    const load = { timeMs, rps, replicas: replicasForLoad(rps, capacityRps, coverage) };
    const { model, knownSteps } = learnerAt(tickMs);
    const historyMs = knownSteps * steps.stepMs;
    const season = historyMs >= 7 * DAY_MS ? "weekly" : historyMs >= DAY_MS ? "daily" : "none";
    if (!model)
      return {
        timeMs: tickMs,
        expectedRps: rps,
        upperRps: rps,
        replicas: load.replicas,
        cause: "present-load",
        load,
        models: ["last-sample"],
        historyMs,
        season,
      };
    const prediction = model.predictor(coverage)(steps.at(tickMs), steps.before(tickMs + spanMs));
    const forecast: Forecast = {
      ...pointOf(tickMs, prediction, coverage),
      cause: "demand",
      load,
      models: model.names(),
      historyMs,
      season,
    };
    const keep = replicasFor(prediction, capacityRps, 1 - KEEP_RATIO * (1 - coverage));
    if (keep > forecast.replicas) {
      const recent = model.recent(Math.floor((HOLD_MINUTES * MINUTE_MS) / steps.stepMs));
      const held = Math.min(keep, Math.max(0, ...recent.map((earlier) => pointOf(tickMs, earlier, coverage).replicas)));
      if (held > forecast.replicas) Object.assign(forecast, { replicas: held, cause: "hold" });
    }
    const fresh = tickMs - timeMs < 2 * steps.stepMs;
    if (fresh && load.replicas > forecast.replicas)
      Object.assign(forecast, { replicas: load.replicas, cause: "present-load" });
    return forecast;
  }

  function ahead(tickMs: number, horizonMs: number): ForecastPoint[] | undefined {
    const now = at(tickMs);
    if (!now) return undefined;
    const { expectedRps, upperRps, replicas } = now;
    const predict = learnerAt(tickMs).model?.predictor(settings.coverage);
    return Array.from({ length: Math.max(1, Math.ceil(horizonMs / intervalMs)) }, (_, index) => {
      const timeMs = tickMs + index * intervalMs;
      if (index === 0 || !predict) return { timeMs, expectedRps, upperRps, replicas };
      return pointOf(timeMs, predict(steps.at(timeMs), steps.before(timeMs + spanMs)), settings.coverage);
    });
  }

  return { at, ahead };
}
