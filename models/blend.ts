import type { Calendar, Season } from "./contract.ts";
import { Ewma, modulo, TINY } from "./statistics.ts";

const QUICK_HOURS = 0.25;
const SLOW_HOURS = 3;
/** Ways to carry a season's excess forward, as weights on its last value, its quick mean and its slow mean. */
const CORRECTIONS = [
  { last: 1, quick: 0, slow: 0 },
  { last: 0, quick: 1, slow: 0 },
  { last: 0, quick: 0, slow: 1 },
  { last: 1.5, quick: -0.5, slow: 0 },
];
/** An expert's loss is its mean error over days, plus some of that of the last hours and of this hour on past days. */
const ERROR_HOURS = 48;
const RECENT_WEIGHT = 0.2;
const RECENT_ERROR_HOURS = 3;
const SAME_HOUR_WEIGHT = 0.5;
const SAME_HOUR_DAYS = 5;
/** Weights go as loss to the power -16, by four squarings: 4% more loss halves a weight. */
const SQUARINGS = 4;

/** A season, moved by one of the corrections. */
interface Expert {
  season: Season;
  correction: (typeof CORRECTIONS)[number];
  quick: Ewma;
  slow: Ewma;
  shift: number;
  /** Its forecasts that wait for their outcome, one for each step of the horizon. */
  pending: Float64Array;
  error: Ewma;
  recentError: Ewma;
  errorByHour: Ewma[];
  loss: number;
  weight: number;
}

/** Weighs every pairing of a season and a correction by its own out-of-sample errors. */
export class Blend {
  /** The forecast for each step up to the horizon. Index 0 is unused. */
  readonly path: Float64Array;
  /** How far experts lie above the blend at the horizon: a weighted root mean square. */
  disagreement = 0;
  private readonly experts: Expert[];
  private readonly calendar: Calendar;
  private readonly horizon: number;

  constructor(seasons: Season[], calendar: Calendar, horizon: number) {
    this.calendar = calendar;
    this.horizon = horizon;
    this.path = new Float64Array(horizon + 1);
    const overHours = (hours: number): Ewma => new Ewma(hours * calendar.stepsPerHour);
    this.experts = seasons.flatMap((season) =>
      CORRECTIONS.map((correction) => ({
        season,
        correction,
        quick: overHours(QUICK_HOURS),
        slow: overHours(SLOW_HOURS),
        shift: NaN,
        pending: new Float64Array(horizon).fill(NaN),
        error: overHours(ERROR_HOURS),
        recentError: overHours(RECENT_ERROR_HOURS),
        // Each sees one hour a day.
        errorByHour: Array.from({ length: 24 }, () => overHours(SAME_HOUR_DAYS)),
        loss: NaN,
        weight: NaN,
      })),
    );
  }

  /** Called for every step in order, after the seasons. Without a value, the path stays as it was. */
  advance(step: number, value: number): void {
    const turn = modulo(step, this.horizon);
    if (Number.isNaN(value)) {
      for (const expert of this.experts) expert.pending[turn] = NaN;
      return;
    }
    const hourNow = this.hourOf(step);
    const hourAhead = this.hourOf(step + this.horizon);
    for (const expert of this.experts) {
      const { season, correction, quick, slow, pending, error, recentError, errorByHour } = expert;
      const missed = Math.abs(value - pending[turn]!);
      error.add(missed);
      recentError.add(missed);
      errorByHour[hourNow]!.add(missed);
      expert.loss =
        error.value + RECENT_WEIGHT * recentError.value + SAME_HOUR_WEIGHT * errorByHour[hourAhead]!.value + TINY;
      const excess = value - season.path[0]!;
      quick.add(excess);
      slow.add(excess);
      expert.shift = correction.last * excess + correction.quick * quick.value + correction.slow * slow.value;
      pending[turn] = Math.max(0, season.path[this.horizon]! + expert.shift);
    }
    this.combine(turn);
  }

  private combine(turn: number): void {
    const { experts, horizon, path } = this;
    let best = Infinity;
    for (const expert of experts) best = Math.min(best, expert.loss);
    let total = 0;
    for (const expert of experts) {
      expert.weight = best / expert.loss;
      for (let squaring = 0; squaring < SQUARINGS; squaring++) expert.weight *= expert.weight;
      total += expert.weight;
    }
    for (let ahead = 1; ahead <= horizon; ahead++) {
      let sum = 0;
      for (const { season, shift, weight } of experts) sum += weight * Math.max(0, season.path[ahead]! + shift);
      path[ahead] = sum / total;
    }
    let squares = 0;
    for (const { pending, weight } of experts) squares += weight * Math.max(0, pending[turn]! - path[horizon]!) ** 2;
    this.disagreement = Math.sqrt(squares / total);
  }

  private hourOf(step: number): number {
    return modulo(Math.floor((24 * this.calendar.positionOf(step)) / this.calendar.slotsPerDay), 24);
  }
}
