import { TYPICAL_MARGIN } from "./bands.ts";
import type { Band, Calendar, Chance } from "./contract.ts";
import type { SeasonalWindow } from "./seasonal-window.ts";
import { clamp, Ewma, orElse, Ranking, Track, unknowns } from "./statistics.ts";

const DAYS = 14;
/** A day is left out when it has less than this share of the weight of the most alike. */
const LEAST_LIKENESS = 0.01;
const LEVEL_HOURS = 3;
const RECORD_DAYS = 7;
/** A peak that has not come at any time in this many days, a weekend and one more, has ended. */
const ENDED_DAYS = 3;

/** Demand that past days reached, and the top of the band predicted beside it. Only demand above that speaks for it. */
export interface Reach {
  value: number;
  covered: number;
}

/**
 * A peak whose start shifts from day to day is all or nothing, which no band around the days' mean can say. This gives
 * what two like days reached at about this time, and keeps a record of how often that then came.
 */
export class ShiftingPeak {
  private readonly seasonal: SeasonalWindow;
  private readonly excess: Ewma;
  private readonly offered: Ewma;
  private readonly used: Ewma;
  private readonly slotsPerDay: number;
  private readonly dayHighs = new Track();
  private readonly peaks = unknowns(DAYS);
  private readonly ranking = new Ranking(DAYS);

  constructor(seasonal: SeasonalWindow, calendar: Calendar) {
    this.seasonal = seasonal;
    this.slotsPerDay = calendar.slotsPerDay;
    this.excess = new Ewma(LEVEL_HOURS * calendar.stepsPerHour);
    this.offered = new Ewma(RECORD_DAYS * calendar.slotsPerDay);
    this.used = new Ewma(RECORD_DAYS * calendar.slotsPerDay);
  }

  observe(step: number, value: number): void {
    const day = Math.floor(step / this.slotsPerDay);
    this.dayHighs.set(day, Math.max(value, this.dayHighs.get(day) || 0));
    this.excess.add(value - this.seasonal.at(0).usual);
  }

  /** A quiet day lowers the peak; a busy one is left to the band. */
  reach(step: number, { centre, spread }: Band): Reach {
    const { seasonal, peaks } = this;
    const { weights, values } = seasonal.at(seasonal.horizon);

    let heaviest = 0;
    for (let day = 0; day < DAYS; day++) if (values[day]! >= 0) heaviest = Math.max(heaviest, weights[day]!);
    peaks.fill(0);
    for (let ahead = 1; ahead <= seasonal.horizon + 1; ahead++) {
      const then = seasonal.at(ahead).values;
      for (let day = 0; day < DAYS; day++) {
        if (then[day]! > peaks[day]! && weights[day]! >= LEAST_LIKENESS * heaviest) peaks[day] = then[day]!;
      }
    }
    const today = Math.floor(step / this.slotsPerDay);
    const lately = this.dayHighs.highest(today - ENDED_DAYS, today);
    const value = Math.min(lately, this.ranking.of(peaks).at(-2) + Math.min(0, this.excess.value));
    return { value, covered: Math.max(0, centre + TYPICAL_MARGIN * spread) };
  }

  learn({ value, covered }: Reach, outcome: number): void {
    const top = Math.max(value, covered);
    this.offered.add(top ** 2 - covered ** 2);
    this.used.add(clamp(outcome, covered, top) ** 2 - covered ** 2);
  }

  chanceOf({ value }: Reach): Chance {
    return { value, share: orElse(this.used.value / this.offered.value, 0) };
  }
}
