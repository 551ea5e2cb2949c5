import { applyTaps, type ArimaFilter, fitArima } from "./arima.ts";
import { Blend } from "./blend.ts";
import type { Calendar, Prediction, Season } from "./contract.ts";
import { PastDays, type Precedent } from "./past-days.ts";
import { errorQuantile, PastErrors } from "./past-errors.ts";
import { hourly, recentLevel, similarDays, SMOOTHING_STEPS, usualDay } from "./seasons.ts";
import { Silence } from "./silence.ts";
import { Spread } from "./spread.ts";
import { FadingMean, Track } from "./statistics.ts";

const ERROR_HALF_LIFE_DAYS = 7;
const ARIMA_POINTS = 432;
const ARIMA_SHARE = 0.2;
const HEADROOM_HOURS = 3;
const EXCESS_HALF_LIFE_HOURS = 4;
const DAY_ERROR_HALF_LIFE_DAYS = 4;

/** Learns from one step after another, and predicts the peak of the `horizon` steps that follow. */
export class DemandModel {
  /** The newest step seen, and the newest that was learned from. */
  step: number;
  private learnedStep = NaN;
  private readonly firstStep: number;
  private readonly calendar: Calendar;
  private readonly horizon: number;
  private readonly pastDays: PastDays;
  private readonly precedentOf: (step: number) => Precedent;
  private readonly window: Precedent[];
  private readonly usual: Season;
  private readonly seasons: Season[];
  private readonly blend: Blend;
  private readonly spread: Spread;
  private readonly silence: Silence;
  private readonly nearErrors: PastErrors;
  private readonly dayErrors: PastErrors;
  private readonly level: FadingMean;
  private readonly values = new Track();
  private readonly remainder = new Track();
  private readonly issued = {
    next: new Track(),
    last: new Track(),
    peak: new Track(),
    spread: new Track(),
    situation: new Track(),
    usual: new Track(),
  };
  private arima: { step: number; filter: ArimaFilter | undefined } | undefined;

  constructor(calendar: Calendar, horizon: number, firstStep: number) {
    this.calendar = calendar;
    this.horizon = horizon;
    this.firstStep = firstStep;
    this.step = firstStep - 1;
    this.pastDays = new PastDays(calendar);
    this.precedentOf = this.pastDays.reader();
    this.window = Array.from({ length: horizon + 1 + 2 * SMOOTHING_STEPS }, (_, index) =>
      this.precedentOf(this.step - SMOOTHING_STEPS + index),
    );
    const level = recentLevel(this.window);
    this.usual = usualDay(this.window);
    const seasons = [this.usual, similarDays(this.window, calendar), hourly(this.usual, calendar)];
    this.seasons = [level, ...seasons];
    this.blend = new Blend(level, seasons, calendar);
    this.spread = new Spread(calendar);
    this.silence = new Silence(calendar);
    this.nearErrors = new PastErrors(ERROR_HALF_LIFE_DAYS * calendar.slotsPerDay);
    this.dayErrors = new PastErrors(DAY_ERROR_HALF_LIFE_DAYS * calendar.slotsPerDay);
    this.level = new FadingMean(calendar.slotsPerDay);
  }

  /** Takes the next step's demand, NaN if unknown. */
  observe(demand: number): void {
    const step = ++this.step;
    const { horizon, issued } = this;
    const seen = Math.sqrt(demand);
    this.pastDays.learn(step, seen);
    this.window.shift();
    this.window.push(this.precedentOf(step + horizon + SMOOTHING_STEPS));
    if (step === this.firstStep) for (const precedent of this.window) precedent.usual = seen;
    this.silence.observe(step, seen, this.window[SMOOTHING_STEPS]!.dependable);
    const value = this.silence.state === "none" ? seen : NaN;
    for (const season of this.seasons) season.advance(step, value);
    this.blend.advance(step, value);
    if (Number.isNaN(value)) return;

    this.learnedStep = step;
    this.level.add(value);
    this.values.set(step, value);
    this.remainder.set(step, value - this.usual.path[0]!);
    const origin = step - horizon;
    const farError = value - issued.last.get(origin);
    this.spread.learn(step, value - issued.next.get(step - 1), farError);
    this.nearErrors.add(farError / issued.spread.get(origin), issued.situation.get(origin));
    const usualPeak = issued.usual.get(origin);
    this.dayErrors.add(
      (this.values.highest(origin + 1, step) - usualPeak) / this.daySpread(),
      this.daySituation(usualPeak),
    );

    const peak = peakOf(this.blend.path);
    const spread = this.spread.at(step + horizon) + 1e-4 * this.level.value + 1e-9;
    const headroom =
      this.values.highest(step - Math.ceil(HEADROOM_HOURS * this.calendar.stepsPerHour) + 1, step) - peak;
    issued.next.set(step, this.blend.path[1]!);
    issued.last.set(step, this.blend.path[horizon]!);
    issued.peak.set(step, peak);
    issued.usual.set(step, peakOf(this.usual.path));
    issued.spread.set(step, spread);
    issued.situation.set(step, Math.log(1 + Math.max(0, headroom) / spread / 0.5) / 3.5);
  }

  names(): string[] {
    if (this.silence.state === "retired") return ["retired"];
    if (this.learnedStep < this.step)
      return [this.silence.state === "outage" ? "usual-day-through-outage" : "usual-day"];
    return [...this.seasons.map((season) => season.name), this.arimaFilter() ? "arima" : "no-arima"];
  }

  /** The predictions of the last `count` steps, newest first. */
  recent(count: number): Prediction[] {
    const { centre, spread } = { centre: this.issued.peak, spread: this.issued.spread };
    const shares = this.nearErrors.like(this.issued.situation.get(this.learnedStep));
    return Array.from({ length: count }, (_, age) => ({
      ...shares,
      centre: centre.get(this.step - 1 - age),
      spread: spread.get(this.step - 1 - age),
    })).filter((one) => !Number.isNaN(one.centre));
  }

  /** Predicts the peak over steps `from` through `to`, which follow the newest step. */
  predictor(coverage: number): (from: number, to: number) => Prediction {
    const { learnedStep, issued } = this;
    const near = {
      ...this.nearErrors.like(issued.situation.get(learnedStep)),
      centre: issued.peak.get(learnedStep),
      spread: issued.spread.get(learnedStep),
    };
    if (this.silence.state === "retired") return () => ({ ...near, centre: 0, spread: 0 });
    const stale = learnedStep < this.step;
    const filter = stale ? undefined : this.arimaFilter();
    if (filter) {
      const path = this.blend.path.map((value, ahead) =>
        ahead === 0
          ? 0
          : value +
            ARIMA_SHARE *
              (Math.max(0, this.usual.path[ahead]! + applyTaps(filter[ahead - 1]!, this.remainder, this.step)) - value),
      );
      near.centre = peakOf(path);
    }
    const precedentOf = this.pastDays.reader();
    const usual = new Track();
    let filled = this.step;
    return (from, to) => {
      const hours = (from - 1 - learnedStep) / this.calendar.stepsPerHour;
      if (hours <= 0) return near;
      while (filled < to) usual.set(++filled, precedentOf(filled).usual);
      const usualPeak = usual.highest(from, to);
      const kept = 0.5 ** (hours / EXCESS_HALF_LIFE_HOURS);
      const excess = near.centre - issued.usual.get(learnedStep);
      const held = stale ? Math.max(0, excess, this.remainder.get(learnedStep)) : 0;
      const centre = Math.max(0, usualPeak + (held > 0 ? held : kept * excess));
      const far = this.dayErrors.like(this.daySituation(usualPeak));
      const farMargin = Math.max(0, this.daySpread() * errorQuantile(far, coverage));
      const nearMargin = near.spread * errorQuantile(near, coverage);
      const margin = Math.sqrt(kept ** 2 * nearMargin ** 2 + (1 - kept ** 2) * farMargin ** 2);
      return {
        ...near,
        centre,
        spread: nearMargin > 0 ? (near.spread * Math.max(margin, stale ? nearMargin : 0)) / nearMargin : near.spread,
      };
    };
  }

  private daySpread(): number {
    return 0.05 * this.level.value + 1e-9;
  }

  private daySituation(usualPeak: number): number {
    return usualPeak / (2 * this.level.value + 1e-9) || 0;
  }

  private arimaFilter(): ArimaFilter | undefined {
    const step = this.step - (this.step % this.calendar.slotsPerDay);
    if (this.arima?.step !== step) {
      const remainder = Array.from({ length: ARIMA_POINTS }, (_, index) =>
        this.remainder.get(step - ARIMA_POINTS + 1 + index),
      );
      this.arima = { step, filter: fitArima(remainder, this.horizon) };
    }
    return this.arima.filter;
  }
}

function peakOf(path: Float64Array): number {
  let peak = 0;
  for (let ahead = 1; ahead < path.length; ahead++) peak = Math.max(peak, path[ahead]!);
  return peak;
}
