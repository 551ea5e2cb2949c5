import { SeasonalArima } from "./arima.ts";
import { bandsOf, type Margin } from "./bands.ts";
import { Blend } from "./blend.ts";
import type { Band, Calendar, Prediction, Season } from "./contract.ts";
import { WEEK_DAYS } from "./day-kinds.ts";
import { QuantileRegression } from "./quantile-regression.ts";
import { PastErrors } from "./past-errors.ts";
import type { SeasonalWindow } from "./seasonal-window.ts";
import { hourly } from "./seasons/hourly.ts";
import { lastDays } from "./seasons/last-days.ts";
import { recentLevel } from "./seasons/recent-level.ts";
import { type SimilarDays, similarDays } from "./seasons/similar-days.ts";
import { usualDay } from "./seasons/usual-day.ts";
import { type Reach, ShiftingPeak } from "./shifting-peak.ts";
import { Spread } from "./spread.ts";
import { clamp, Ewma, modulo, peakOf, Track } from "./statistics.ts";

const ARIMA_SHARE = 0.3;
/** ARIMA's forecast counts as at most this many spreads from the blend's, so that no fit can run away with it. */
const ARIMA_SPREADS = 1;
const ERROR_HALF_LIFE_DAYS = 7;
const RECENT_HOURS = 3;
const FULL_HEADROOM_SPREADS = 16;
const PREDICTORS = 5;
/** How far back `earlierNeeds` looks. */
const NEED_HOURS = 0.5;

/** A forecast as it was made, kept until its outcome is known. */
interface Issued {
  step: number;
  /** The blend for the next step and for the horizon. */
  next: number;
  last: number;
  margin: Margin;
  need: Band;
  reach: Reach;
  situation: number;
  inputs: number[];
}

/** Predicts the `horizon` steps that follow the newest one, and learns its margin from its own errors. */
export class ShortRange {
  readonly usual: Season;
  private readonly similar: SimilarDays;
  private readonly seasons: Season[];
  private readonly seasonal: SeasonalWindow;
  private readonly blend: Blend;
  private readonly arima: SeasonalArima;
  private readonly regression = new QuantileRegression(PREDICTORS);
  private readonly spread: Spread;
  private readonly shifting: ShiftingPeak;
  private readonly errors: PastErrors;
  private readonly level: Ewma;
  private readonly values = new Track();
  private readonly recentSteps: number;
  private readonly needSteps: number;
  private readonly issued: (Issued | undefined)[];
  /** The newest step that had a value. */
  private step = NaN;

  constructor(seasonal: SeasonalWindow, calendar: Calendar) {
    this.seasonal = seasonal;
    this.usual = usualDay(seasonal);
    this.similar = similarDays(seasonal, calendar);
    this.seasons = [recentLevel(seasonal), this.usual, this.similar, lastDays(seasonal), hourly(this.usual, calendar)];
    this.blend = new Blend(this.seasons, calendar, seasonal.horizon);
    this.arima = new SeasonalArima(this.similar, calendar);
    this.spread = new Spread(calendar);
    this.shifting = new ShiftingPeak(seasonal, calendar);
    this.errors = new PastErrors(ERROR_HALF_LIFE_DAYS * calendar.slotsPerDay);
    this.recentSteps = Math.ceil(RECENT_HOURS * calendar.stepsPerHour);
    this.needSteps = Math.floor(NEED_HOURS * calendar.stepsPerHour);
    this.level = new Ewma(this.recentSteps);
    this.issued = Array.from({ length: Math.max(seasonal.horizon, this.needSteps + 1) }, () => undefined);
  }

  /** Called for every step in order, after the seasonal. `value` is NaN where there is nothing to learn. */
  advance(step: number, value: number): void {
    for (const season of this.seasons) season.advance(step, value);
    this.blend.advance(step, value);
    if (Number.isNaN(value)) return;
    this.step = step;
    this.learn(step, value);
    this.issued[modulo(step, this.issued.length)] = this.issue(step, value);
  }

  /** From the newest step that had a value. */
  predict(): Omit<Prediction, "ceiling"> & { models: string[] } {
    const { margin, situation, reach } = this.issuedAt(this.step)!;
    const arima = this.arima.predict();
    const limit = ARIMA_SPREADS * margin.spread;
    const path = this.blend.path.map(
      (value, ahead) => value + ARIMA_SHARE * clamp((arima?.[ahead] ?? value) - value, -limit, limit),
    );
    return {
      expected: peakOf(path),
      ...bandsOf(path, margin),
      shifting: this.shifting.chanceOf(reach),
      shares: this.errors.like(situation),
      models: [...this.seasons.map((season) => season.name), arima ? "arima" : "seasons-only"],
    };
  }

  newestSpread(): number {
    return this.issuedAt(this.step)!.margin.spread;
  }

  /** The needs that were predicted in the half hour before the newest value. */
  earlierNeeds(): Band[] {
    const { step, needSteps } = this;
    return this.issued.flatMap((issued) =>
      issued && issued.step < step && issued.step >= step - needSteps ? issued.need : [],
    );
  }

  private learn(step: number, value: number): void {
    this.values.set(step, value);
    this.level.add(value);
    this.arima.learn(step, value);
    this.shifting.observe(step, value);
    const due = this.issuedAt(step - this.seasonal.horizon);
    const error = value - (due?.last ?? NaN);
    // The spread follows the blend's own errors: were the bias in them, the two would feed each other.
    this.spread.learn(step, Math.abs(value - (this.issuedAt(step - 1)?.next ?? NaN)), Math.abs(error));
    if (!due) return;
    const { spread, bias } = due.margin;
    const spreads = (error - bias) / spread;
    // An error counts by the demand that one spread stood for, which is next to none where nothing was expected.
    this.errors.add(spreads, due.situation, spread * (due.last + 2 * spread));
    this.regression.learn(due.inputs, spreads);
    this.shifting.learn(due.reach, value);
  }

  private issue(step: number, value: number): Issued {
    const { horizon } = this.seasonal;
    const { path, disagreement } = this.blend;
    const spread = this.spread.at(step + horizon, {
      dayWeights: this.similar.weights,
      disagreement,
      value,
      peak: peakOf(path),
    });
    const recentHigh = this.values.highest(step + 1 - this.recentSteps, step);
    const signals = [
      value,
      this.level.value,
      this.usual.path[horizon]!,
      this.similar.path[horizon]!,
      recentHigh - spread,
    ];
    const { spreads, inputs } = this.regression.towards(signals, path[horizon]!, spread);
    const margin = { spread, bias: spread * spreads, nearAdvantage: this.spread.nearAdvantage() };
    const { peak, need } = bandsOf(path, margin);
    const situation = this.headroom(peak, recentHigh);
    const reach = this.shifting.reach(step, need);
    return { step, next: path[1]!, last: path[horizon]!, margin, need, reach, situation, inputs };
  }

  /**
   * How far below the highs of the last hours and of this time in the past week the forecast lies, from 0 to 1.
   * Demand at its high seldom jumps; demand in a lull often does.
   */
  private headroom({ centre, spread }: Band, recentHigh: number): number {
    let high = recentHigh;
    const { values } = this.seasonal.at(this.seasonal.horizon);
    for (let day = 0; day < WEEK_DAYS; day++) if (values[day]! > high) high = values[day]!;
    return Math.log1p((2 * Math.max(0, high - centre)) / spread) / Math.log1p(2 * FULL_HEADROOM_SPREADS);
  }

  private issuedAt(step: number): Issued | undefined {
    const issued = this.issued[modulo(step, this.issued.length)];
    return issued?.step === step ? issued : undefined;
  }
}
