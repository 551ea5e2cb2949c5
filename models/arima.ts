import ARIMA from "arima";
import type { Calendar, Season } from "./contract.ts";
import { modulo, orElse, Track } from "./statistics.ts";

// Method 1 is conditional least squares: the package's default returns wild fits without an error. Optimizer 5 is BFGS.
const OPTIONS = { p: 2, d: 0, q: 1, method: 1, optimizer: 5, verbose: false };
const FIT_STEPS = 576;
const TAPS = 24;
const MIN_STEPS = 2 * TAPS;
/** A sound model of a remainder does not multiply it. */
const MAX_GAIN = 4;

/** `filter[ahead - 1][age]` is what the remainder `age` steps ago adds to its forecast `ahead` steps on. */
type Filter = number[][];

/** A season plus ARIMA on what it leaves. Only the newest day's fit is ever made, and only once it is asked for. */
export class SeasonalArima {
  private readonly season: Season;
  private readonly refitSteps: number;
  private readonly remainder = new Track();
  private readonly usual: Float64Array;
  private step = NaN;
  private fit: { step: number; filter: Filter | undefined } | undefined;

  constructor(season: Season, calendar: Calendar) {
    this.season = season;
    this.usual = new Float64Array(season.path.length);
    this.refitSteps = calendar.slotsPerDay;
  }

  learn(step: number, value: number): void {
    this.step = step;
    this.usual.set(this.season.path);
    this.remainder.set(step, value - this.usual[0]!);
  }

  /** The path from the newest step learned, or undefined without a fit that can be trusted. */
  predict(): Float64Array | undefined {
    const { step, usual: path } = this;
    const fitStep = step - modulo(step, this.refitSteps);
    if (this.fit?.step !== fitStep) {
      this.fit = {
        step: fitStep,
        filter: fitArima(this.remainder.slice(fitStep + 1 - FIT_STEPS, FIT_STEPS), path.length - 1),
      };
    }
    const { filter } = this.fit;
    return filter && path.map((usual, ahead) => Math.max(0, usual + this.apply(filter[ahead - 1] ?? [], step)));
  }

  private apply(taps: number[], step: number): number {
    let sum = 0;
    let value = 0;
    for (let age = 0; age < taps.length; age++) {
      value = orElse(this.remainder.get(step - age), value);
      sum += taps[age]! * value;
    }
    return sum;
  }
}

/**
 * Fits ARIMA(2,0,1) and returns its forecast as a linear filter, or undefined if the fit cannot be trusted.
 * The package cannot forecast from new data without a refit, so the filter is read off by swapping unit impulses
 * into its private `ts` field. That is why its version is pinned.
 */
export function fitArima(remainder: Float64Array, horizon: number): Filter | undefined {
  const known = [...remainder].filter((value) => !Number.isNaN(value));
  const size = Math.sqrt(known.reduce((sum, value) => sum + value * value, 0) / known.length);
  if (known.length < MIN_STEPS || size < 1e-6) return undefined;
  const model = new ARIMA(OPTIONS);
  try {
    model.train(known.map((value) => value / size));
    const respond = (age?: number): number[] => {
      const impulse = new Float64Array(known.length);
      if (age !== undefined) impulse[known.length - 1 - age] = 1;
      return Object.assign(model, { ts: new Uint8Array(impulse.buffer) }).predict(horizon)[0];
    };
    const responses = Array.from({ length: TAPS }, (_, age) => respond(age));
    const filter = respond().map((constant, ahead) => responses.map((response) => response[ahead]! - constant));
    return filter.every(isSound) ? filter : undefined;
  } catch {
    return undefined;
  } finally {
    model.destroy();
  }
}

/** False for NaN too. */
function isSound(taps: number[]): boolean {
  return taps.reduce((sum, tap) => sum + Math.abs(tap), 0) <= MAX_GAIN;
}
