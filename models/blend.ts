import type { Calendar, Season } from "./contract.ts";
import { FadingMean } from "./statistics.ts";

const SHARPNESS = 16;
const RECENT_HOURS = 3;
const LASTING_HOURS = 48;
const RECENT_SHARE = 0.3;
const SLOT_SHARE = 0.15;
const SLOT_HALF_LIFE_DAYS = 5;
const QUICK_HOURS = 0.25;
const SLOW_HOURS = 2;
const FADED = 0.5;

/** A season, moved by how far demand has lately been from it. */
interface Expert {
  season: Season;
  excess: FadingMean;
  /** The share of the excess that is expected to last to the horizon. */
  carry: number;
  /** Its forecasts that wait for their outcome. */
  pending: Float64Array;
  recentError: FadingMean;
  lastingError: FadingMean;
  errorByHour: FadingMean[];
  loss: number;
}

/** Weighs every pairing of a season and a correction by its own out-of-sample errors. */
export class Blend {
  /** The forecast for each step up to the horizon. Index 0 is unused. */
  readonly path: Float64Array;
  private readonly experts: Expert[];
  private readonly calendar: Calendar;
  private readonly horizon: number;

  constructor(level: Season, seasons: Season[], calendar: Calendar) {
    this.calendar = calendar;
    this.horizon = level.path.length - 1;
    this.path = new Float64Array(level.path.length);
    const fading = (hours: number): FadingMean => new FadingMean(hours * calendar.stepsPerHour);
    const expert = (season: Season, hours: number, carry: number): Expert => ({
      season,
      excess: fading(hours),
      carry,
      pending: new Float64Array(this.horizon).fill(NaN),
      recentError: fading(RECENT_HOURS),
      lastingError: fading(LASTING_HOURS),
      errorByHour: Array.from({ length: 24 }, () => fading(SLOT_HALF_LIFE_DAYS)),
      loss: 0,
    });
    this.experts = [
      ...[level, ...seasons].flatMap((season) => [
        expert(season, 0, 1),
        expert(season, QUICK_HOURS, 1),
        expert(season, SLOW_HOURS, 1),
      ]),
      ...seasons.map((season) => expert(season, 0, FADED)),
    ];
  }

  advance(step: number, value: number): void {
    const { experts, horizon, path } = this;
    const turn = step % horizon;
    if (Number.isNaN(value)) {
      for (const expert of experts) expert.pending[turn] = NaN;
      return;
    }
    const hourNow = this.hourOf(step);
    const hourAhead = this.hourOf(step + horizon);
    let best = Infinity;
    for (const expert of experts) {
      const error = Math.abs(value - expert.pending[turn]!);
      expert.recentError.add(error);
      expert.lastingError.add(error);
      expert.errorByHour[hourNow]!.add(error);
      expert.excess.add(value - expert.season.path[0]!);
      expert.pending[turn] = Math.max(0, expert.season.path[horizon]! + expert.carry * expert.excess.value);
      expert.loss =
        RECENT_SHARE * expert.recentError.value +
        SLOT_SHARE * expert.errorByHour[hourAhead]!.value +
        (1 - RECENT_SHARE - SLOT_SHARE) * expert.lastingError.value +
        1e-9;
      best = Math.min(best, expert.loss);
    }
    path.fill(0);
    let total = 0;
    for (const { season, excess, carry, loss } of experts) {
      const weight = (best / loss) ** SHARPNESS;
      total += weight;
      for (let ahead = 1; ahead <= horizon; ahead++)
        path[ahead]! += weight * Math.max(0, season.path[ahead]! + carry * excess.value);
    }
    for (let ahead = 1; ahead <= horizon; ahead++) path[ahead]! /= total;
  }

  private hourOf(step: number): number {
    return Math.floor((24 * this.calendar.positionOf(step)) / this.calendar.slotsPerDay) % 24;
  }
}
