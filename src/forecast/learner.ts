import type { Calendar } from "../../models/contract.ts";
import { DemandModel, type Outlook } from "../../models/demand-model.ts";
import { alignDown } from "../time.ts";
import { HISTORY_WINDOW_MS } from "./contract.ts";
import type { Steps } from "./steps.ts";

/** Learning starts again at each multiple of this, from the multiple before: one or two of them are always known. */
const ANCHOR_MS = HISTORY_WINDOW_MS / 2;

interface Progress {
  anchorMs: number;
  nextStep: number;
  knownSteps: number;
  model: DemandModel | undefined;
  /** Kept until the next step, since a tick is often asked about for several coverages. */
  outlook?: Outlook | undefined;
}

/** What history teaches by a tick. There is no outlook when it holds nothing to learn from. */
export interface Learned {
  outlook: Outlook | undefined;
  historyMs: number;
}

/**
 * Replays history into the model, from an anchor that depends on the tick alone. A later tick continues the same
 * replay, so it gives exactly what a fresh process would.
 */
export function createLearner(steps: Steps, calendar: Calendar, spanMs: number): (tickMs: number) => Learned {
  // Ticks off the grid reach one step further at times, so there are two horizons at most.
  const progressByHorizon = new Map<number, Progress>();
  return (tickMs) => {
    const anchorMs = alignDown(tickMs, ANCHOR_MS) - ANCHOR_MS;
    const current = steps.at(tickMs);
    const horizon = steps.before(tickMs + spanMs) - current + 1;
    let progress = progressByHorizon.get(horizon);
    if (progress?.anchorMs !== anchorMs || progress.nextStep > current) {
      progress = { anchorMs, nextStep: steps.before(anchorMs) + 1, knownSteps: 0, model: undefined };
      progressByHorizon.set(horizon, progress);
    }
    for (; progress.nextStep < current; progress.nextStep++) {
      const rate = steps.rateOf(progress.nextStep);
      if (!Number.isNaN(rate)) {
        progress.model ??= new DemandModel(calendar, horizon, progress.nextStep);
        progress.knownSteps++;
      }
      progress.model?.observe(rate);
      progress.outlook = undefined;
    }
    progress.outlook ??= progress.model?.outlook();
    return { outlook: progress.outlook, historyMs: progress.knownSteps * steps.stepMs };
  };
}
