import type { Calendar } from "../../models/contract.ts";
import { DemandModel, type Predictor } from "../../models/demand-model.ts";
import { alignDown } from "../time.ts";
import { HISTORY_WINDOW_MS } from "./contract.ts";
import { OutageDetector } from "./outage.ts";
import type { StepGrid } from "./step-grid.ts";

/** Learning starts again at each multiple of this, from the multiple before: one or two of them are always known. */
const ANCHOR_MS = HISTORY_WINDOW_MS / 2;

interface Progress {
  anchorMs: number;
  nextStep: number;
  knownSteps: number;
  model?: DemandModel;
  outage: OutageDetector;
  /** Kept until the next step, since a tick is often asked about for several coverages. */
  predictor?: Predictor | undefined;
}

/** What history teaches by a tick. There is no predictor when it holds nothing to learn from. */
export interface Fit {
  predictor: Predictor | undefined;
  historyMs: number;
}

/**
 * Replays history into the model, from an anchor that depends on the tick alone. A later tick continues the same
 * replay, so it gives exactly what a fresh process would.
 */
export function createFitter(steps: StepGrid, calendar: Calendar, spanMs: number): (tickMs: number) => Fit {
  // Ticks off the grid reach one step further at times, so there are two horizons at most.
  const progressByHorizon = new Map<number, Progress>();
  return (tickMs) => {
    const anchorMs = alignDown(tickMs, ANCHOR_MS) - ANCHOR_MS;
    const current = steps.at(tickMs);
    const horizon = steps.before(tickMs + spanMs) - current + 1;
    let progress = progressByHorizon.get(horizon);
    if (progress?.anchorMs !== anchorMs || progress.nextStep > current) {
      progress = {
        anchorMs,
        nextStep: steps.before(anchorMs) + 1,
        knownSteps: 0,
        outage: new OutageDetector(calendar),
      };
      progressByHorizon.set(horizon, progress);
    }
    for (; progress.nextStep < current; progress.nextStep++) {
      const rate = steps.rateOf(progress.nextStep);
      if (!Number.isNaN(rate)) {
        progress.model ??= new DemandModel(calendar, horizon, progress.nextStep);
        progress.knownSteps++;
      }
      const { outage, nextStep } = progress;
      progress.model?.observe(rate, (usualRps, dependableRps) => {
        outage.observe(nextStep, rate, usualRps, dependableRps);
        return outage.state !== "none";
      });
      progress.predictor = undefined;
    }
    progress.predictor ??= progress.model && predictorOf(progress.model, progress.outage);
    return { predictor: progress.predictor, historyMs: progress.knownSteps * steps.stepMs };
  };
}

function predictorOf(model: DemandModel, { state }: OutageDetector): Predictor {
  if (state === "none") return model.predictor(false);
  if (state === "retired") return { ...model.predictor(true, 0), models: ["retired"] };
  return { ...model.predictor(true), models: ["usual-day-through-outage"] };
}
