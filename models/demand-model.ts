import type { Band, Calendar } from "./contract.ts";
import { type Distribution, rateOf } from "./distribution.ts";
import { LongRange } from "./long-range.ts";
import { PastDays } from "./past-days.ts";
import { SeasonalWindow } from "./seasonal-window.ts";
import { ShortRange } from "./short-range.ts";

/** Nothing is predicted above both this many times the highest demand seen, and that many times the newest. */
const RECORD_RATIO = 1.1;
const SURGE_RATIO = 1.5;

export interface DemandPrediction {
  expectedRps: number;
  maxRps: number;
  peak: Distribution;
  /** For the step that needs the most, now and as predicted just before. */
  need: Distribution;
  earlierNeeds: Distribution[];
  /** A peak that may come early or late. */
  shifting: { rps: number; probability: number };
}

export interface Predictor {
  models: string[];
  /** For a run of coming steps. Runs are asked for in order, and before the next `observe`. */
  predict: (from: number, to: number) => DemandPrediction;
}

/** The whole model: it learns from one step after another, and predicts `horizon` steps at a time. */
export class DemandModel {
  private readonly pastDays: PastDays;
  private readonly seasonal: SeasonalWindow;
  private readonly shortRange: ShortRange;
  private readonly longRange: LongRange;
  private step: number;
  private highest = 0;
  private ceiling = 0;
  private blind = false;

  constructor(calendar: Calendar, horizon: number, firstStep: number) {
    this.step = firstStep - 1;
    this.pastDays = new PastDays(calendar);
    this.seasonal = new SeasonalWindow(this.pastDays, horizon);
    this.shortRange = new ShortRange(this.seasonal, calendar);
    this.longRange = new LongRange(this.pastDays, calendar);
  }

  /** Takes the next step's demand, NaN if unknown. `isOutage` is given the usual and the dependable demand. */
  observe(demand: number, isOutage: (usualRps: number, dependableRps: number) => boolean): void {
    const step = ++this.step;
    if (demand >= 0) {
      this.highest = Math.max(this.highest, demand);
      this.ceiling = Math.sqrt(Math.max(RECORD_RATIO * this.highest, SURGE_RATIO * demand));
    }
    this.pastDays.learn(step, Math.sqrt(demand));
    this.seasonal.advance(step);
    const { usual, dependable } = this.seasonal.at(0);
    const value = isOutage(usual ** 2, dependable ** 2) ? NaN : Math.sqrt(demand);
    this.blind = Number.isNaN(value);
    this.shortRange.advance(step, value);
    if (!this.blind) this.longRange.learn(step, value, this.shortRange.usual.path, this.shortRange.newestSpread());
  }

  predictor(isOutage: boolean, limitRps = Infinity): Predictor {
    const { blind, step } = this;
    const ceiling = Math.min(this.ceiling, Math.sqrt(limitRps));
    const { models, ...near } = { ...this.shortRange.predict(), ceiling };
    const far = this.longRange.carryOn(near, isOutage ? "outage" : blind ? "gap" : "samples");
    const earlier = this.shortRange.earlierNeeds();
    const predict = (from: number, to: number): DemandPrediction => {
      const { expected, peak, need, shares, shifting } =
        !blind && to <= step + this.seasonal.horizon ? near : far(from, to);
      const around = ({ centre, spread }: Band): Distribution => ({ centre, spread, shares, ceiling });
      return {
        expectedRps: rateOf(expected, ceiling),
        maxRps: ceiling ** 2,
        peak: around(peak),
        need: around(need),
        earlierNeeds: earlier.map(around),
        shifting: { rps: rateOf(shifting?.value ?? 0, ceiling), probability: shifting?.share ?? 0 },
      };
    };
    return { models: blind ? ["usual-day"] : models, predict };
  }
}
