import type { Band, Calendar, Prediction } from "./contract.ts";
import type { PastDays } from "./past-days.ts";
import { errorQuantile, PastErrors } from "./past-errors.ts";
import { clamp, Ewma, peakOf, TINY, Track } from "./statistics.ts";

type Present = "samples" | "gap" | "outage";

/** How fast the last distance from the usual day fades. The dip before an outage was only its first sign. */
const HALF_LIFE_HOURS: Record<Present, { excess: number; dip: number }> = {
  samples: { excess: 4, dip: 4 },
  gap: { excess: 0, dip: 1 },
  outage: { excess: 4, dip: 0 },
};
/** The short range's margin gives way to that of a day ahead with this half-life. */
const NEAR_MARGIN_HOURS = 2;
/** A whole day tends to err one way, so a few weeks hold few independent errors and understate the worst. */
const DAY_WIDENING = 1.2;
const DAY_ERROR_DAYS = 4;
/** An error counts as at most this many spreads, so that neither a spike nor a first working day widens tomorrow. */
const OUTLIER_SPREADS = 5;
/** On the square-root scale: a gap carries up to about a third more demand than usual into the peaks that follow. */
const CARRIED_EXCESS = 0.15;
const COMPARED_QUANTILE = 0.95;
const LEAST_DAY_SPREAD = 0.01;

/** Predicts beyond the short range: the usual day, plus the present excess over it for as long as that tends to last. */
export class LongRange {
  private readonly calendar: Calendar;
  private readonly pastDays: PastDays;
  private readonly errors: PastErrors;
  private readonly errorSize: Ewma;
  private readonly level: Ewma;
  private readonly nearSpread: Ewma;
  private readonly values = new Track();
  private readonly usualPeaks = new Track();
  /** The newest step that had a value, and how far above the usual that was. */
  private step = NaN;
  private excess = 0;

  constructor(pastDays: PastDays, calendar: Calendar) {
    this.calendar = calendar;
    this.pastDays = pastDays;
    this.errors = new PastErrors(DAY_ERROR_DAYS * calendar.slotsPerDay);
    this.errorSize = new Ewma(DAY_ERROR_DAYS * calendar.slotsPerDay);
    this.level = new Ewma(calendar.slotsPerDay);
    this.nearSpread = new Ewma(calendar.slotsPerDay);
  }

  /** The usual day rests on samples a day old or more, so its errors are those of a forecast made a day ahead. */
  learn(step: number, value: number, usualPath: Float64Array, nearSpread: number): void {
    this.nearSpread.add(nearSpread);
    this.step = step;
    this.excess = value - usualPath[0]!;
    this.level.add(value);
    this.values.set(step, value);
    this.usualPeaks.set(step, peakOf(usualPath));
    const origin = step + 1 - usualPath.length;
    const usualPeak = this.usualPeaks.get(origin);
    if (Number.isNaN(usualPeak)) return;
    const error = this.values.highest(origin + 1, step) - usualPeak;
    this.errors.add(Math.min(error / this.spread(), OUTLIER_SPREADS), this.situation(usualPeak));
    this.errorSize.add(Math.min(Math.abs(error), OUTLIER_SPREADS * this.spread()));
  }

  /** Carries the short range's last prediction on to later runs of steps, which are asked for in order. */
  carryOn(near: Prediction, present: Present): (from: number, to: number) => Prediction {
    const read = this.pastDays.reader();
    const usual = new Track();
    const excess = near.expected - this.usualPeaks.get(this.step);
    const halfLifeHours = HALF_LIFE_HOURS[present][excess > 0 ? "excess" : "dip"];
    let nextStep = -Infinity;
    return (from, to) => {
      for (nextStep = Math.max(nextStep, from); nextStep <= to; nextStep++) usual.set(nextStep, read(nextStep).usual);
      const usualPeak = usual.highest(from, to);
      const hours = (from - 1 - this.step) / this.calendar.stepsPerHour;
      const centre = Math.max(0, usualPeak + excess * (halfLifeHours && 0.5 ** (hours / halfLifeHours)));
      const nearShare = 0.5 ** (hours / NEAR_MARGIN_HOURS);
      const daySpread = DAY_WIDENING * this.spread();
      const nearSpread = present === "gap" ? Math.min(near.peak.spread, daySpread) : near.peak.spread;
      const spread = Math.sqrt(nearShare * nearSpread ** 2 + (1 - nearShare) * daySpread ** 2);
      if (present === "gap") return this.throughGap(near, usualPeak, { centre, spread });
      const shares = mixShares(near.shares, this.errors.like(this.situation(usualPeak)), nearShare);
      // While samples come, each later tick will need only the short range's margin, so a plan counts on that.
      const need = { centre, spread: present === "samples" ? Math.min(spread, this.nearSpread.value) : spread };
      return { expected: centre, peak: { centre, spread }, need, shares, ceiling: near.ceiling };
    };
  }

  /**
   * In a gap nothing shows that a surge has passed, so the last prediction and the last value are held. They fall only
   * as the season does, and only a modest part is added to the peaks that follow.
   */
  private throughGap(near: Prediction, usualPeak: number, { centre, spread }: Band): Prediction {
    const fall = Math.max(0, this.usualPeaks.get(this.step) - usualPeak);
    const bands = [
      { centre: centre + clamp(this.excess, 0, CARRIED_EXCESS * usualPeak), spread },
      { centre: near.peak.centre - fall, spread: near.peak.spread },
      {
        centre: Math.min(this.values.get(this.step), usualPeak + this.excess),
        spread: Math.min(spread, near.peak.spread),
      },
    ];
    const error = errorQuantile(near.shares, COMPARED_QUANTILE);
    const peak = bands.reduce((best, band) =>
      band.centre + error * band.spread > best.centre + error * best.spread ? band : best,
    );
    const expected = Math.max(0, ...bands.map((band) => band.centre));
    return { expected, peak, need: peak, shares: near.shares, ceiling: near.ceiling };
  }

  private spread(): number {
    return this.errorSize.value + LEAST_DAY_SPREAD * this.level.value + TINY;
  }

  /** Nights and peaks miss in different ways. */
  private situation(usualPeak: number): number {
    return usualPeak / (2 * this.level.value + TINY);
  }
}

function mixShares(near: Float64Array, far: Float64Array, nearShare: number): Float64Array {
  for (let bin = 0; bin < far.length; bin++) far[bin]! += nearShare * (near[bin]! - far[bin]!);
  return far;
}
