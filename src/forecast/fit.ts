import { type Calendar, PAST_DAYS, type StepRange } from "../../models/contract.ts";
import { createDemandModel, type DemandModel, type Prediction, type Recency } from "../../models/demand-model.ts";
import { mean } from "../../models/statistics.ts";
import { alignDown, DAY_MS } from "../time.ts";
import { HISTORY_WINDOW_MS } from "./contract.ts";
import { OutageDetector } from "./outage.ts";
import type { StepGrid } from "./step-grid.ts";

/** Training starts again at each multiple of this, from the multiple before, so it covers two to four weeks. */
const ANCHOR_MS = 14 * DAY_MS;

/** The model as it stands at a tick. */
export interface Fit {
  /** Undefined when history holds nothing to learn from. It must be called before the next fit is asked for. */
  predict: ((range: StepRange) => Prediction) | undefined;
  models: string[];
  historyMs: number;
}

/** One replay of history into the model. */
class Training {
  readonly anchorMs: number;
  nextStep: number;
  private readonly steps: StepGrid;
  private readonly model: DemandModel;
  private readonly outage: OutageDetector;
  /** The first step that is trained on, and the first that its seasons reach back to. Older steps are only remembered. */
  private readonly firstTrained: number;
  private readonly firstCounted: number;
  private knownSteps = 0;
  private lastTrained = NaN;
  private hasArima = false;

  constructor(steps: StepGrid, calendar: Calendar, horizon: number, anchorMs: number) {
    this.steps = steps;
    this.anchorMs = anchorMs;
    this.model = createDemandModel(calendar, horizon);
    this.outage = new OutageDetector(calendar.slotsPerDay);
    this.firstTrained = steps.at(anchorMs);
    this.firstCounted = steps.at(anchorMs - PAST_DAYS * DAY_MS);
    this.nextStep = steps.at(anchorMs + ANCHOR_MS - HISTORY_WINDOW_MS);
  }

  advanceTo(current: number): void {
    const { model, outage } = this;
    for (; this.nextStep < current; this.nextStep++) {
      const step = this.nextStep;
      const rates = this.steps.ratesOf(step);
      if (rates.length === 0) continue;
      model.remember(step, rates, step >= this.firstCounted);
      if (step >= this.firstCounted) this.knownSteps++;
      if (step < this.firstTrained) continue;
      outage.observe(mean(rates), model.seasonAt(step));
      // An outage says no more about demand than a gap does.
      if (outage.state !== "none" && !Number.isNaN(this.lastTrained)) continue;
      this.hasArima = model.train(step, rates);
      this.lastTrained = step;
    }
  }

  fit(tickMs: number, burstAllowance: number): Fit {
    const { model, steps, lastTrained } = this;
    const historyMs = this.knownSteps * steps.stepMs;
    if (Number.isNaN(lastTrained)) return { predict: undefined, models: ["last-sample"], historyMs };
    const fitFor = (recency: Recency, models: string[]): Fit => {
      return { predict: model.predictor(recency, 1 + burstAllowance), models, historyMs };
    };
    if (this.outage.state === "retired") return fitFor("stopped", ["retired"]);
    if (this.outage.state === "outage") return fitFor("stale", ["usual-day-through-outage"]);
    if (steps.isStale(steps.startOf(lastTrained + 1), tickMs)) return fitFor("stale", ["usual-day"]);
    return fitFor("fresh", ["seasonal-regression", this.hasArima ? "arima" : "seasons-only"]);
  }
}

/**
 * Replays history into the model, from an anchor that depends on the tick alone. A later tick continues the same
 * replay, so it gives exactly what a fresh process would.
 */
export function createFitter(
  steps: StepGrid,
  calendar: Calendar,
  spanMs: number,
): (tickMs: number, burstAllowance: number) => Fit {
  const horizon = Math.ceil(spanMs / steps.stepMs);
  let training: Training | undefined;
  return (tickMs, burstAllowance) => {
    const anchorMs = alignDown(tickMs, ANCHOR_MS) - ANCHOR_MS;
    const current = steps.at(tickMs);
    if (training?.anchorMs !== anchorMs || training.nextStep > current) {
      training = new Training(steps, calendar, horizon, anchorMs);
    }
    training.advanceTo(current);
    return training.fit(tickMs, burstAllowance);
  };
}
