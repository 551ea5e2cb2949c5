import type { Band, Calendar, Prediction } from "./contract.ts";
import { LongRange } from "./long-range.ts";
import { PastDays } from "./past-days.ts";
import { Precedents } from "./precedents.ts";
import { ShortRange } from "./short-range.ts";
import { Silence } from "./silence.ts";

/** Nothing is predicted above both this many times the highest demand seen, and that many times the newest. */
const RECORD_RATIO = 1.1;
const SURGE_RATIO = 1.5;

export interface Outlook {
  /** The models behind it, a fallback under its own name. */
  models: string[];
  /** The needs that were predicted just before. */
  earlierNeeds: Band[];
  /** For a run of coming steps. Runs are asked for in order, and before the next `observe`. */
  predict: (from: number, to: number) => Prediction;
}

/** The whole model: it learns from one step after another, and predicts `horizon` steps at a time. */
export class DemandModel {
  private readonly pastDays: PastDays;
  private readonly precedents: Precedents;
  private readonly silence: Silence;
  private readonly shortRange: ShortRange;
  private readonly longRange: LongRange;
  private step: number;
  private ceiling = 0;
  private highest = 0;
  private blind = false;

  /** The demand of `firstStep` must be known. */
  constructor(calendar: Calendar, horizon: number, firstStep: number) {
    this.step = firstStep - 1;
    this.pastDays = new PastDays(calendar);
    this.precedents = new Precedents(this.pastDays, horizon);
    this.silence = new Silence(calendar);
    this.shortRange = new ShortRange(this.precedents, calendar);
    this.longRange = new LongRange(this.pastDays, calendar);
  }

  /** Takes the next step's demand, NaN if unknown. */
  observe(demand: number): void {
    const step = ++this.step;
    const seen = Math.sqrt(demand);
    if (demand >= 0) {
      this.highest = Math.max(this.highest, demand);
      this.ceiling = Math.sqrt(Math.max(RECORD_RATIO * this.highest, SURGE_RATIO * demand));
    }
    this.pastDays.learn(step, seen);
    this.precedents.advance(step);
    this.silence.observe(step, seen, this.precedents.at(0));
    // An outage says no more about demand than a gap does.
    const value = this.silence.state === "none" ? seen : NaN;
    this.blind = Number.isNaN(value);
    this.shortRange.advance(step, value);
    if (!this.blind) this.longRange.learn(step, value, this.shortRange.usual.path, this.shortRange.newestSpread());
  }

  outlook(): Outlook {
    const { blind, step } = this;
    const { state } = this.silence;
    const { models, ...prediction } = this.shortRange.predict();
    const near = { ...prediction, ceiling: this.ceiling };
    if (state === "retired") return { models: ["retired"], earlierNeeds: [], predict: () => ({ ...near, ceiling: 0 }) };
    const far = this.longRange.carryOn(near, state === "outage" ? state : blind ? "gap" : "samples");
    return {
      models: blind ? [state === "outage" ? "usual-day-through-outage" : "usual-day"] : models,
      earlierNeeds: this.shortRange.earlierNeeds(),
      predict: (from, to) => (!blind && to <= step + this.precedents.horizon ? near : far(from, to)),
    };
  }
}
