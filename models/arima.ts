import ARIMA from "arima";

// Conditional least squares: the package's default method returns wild fits without an error.
const OPTIONS = { p: 2, d: 0, q: 1, method: 1, optimizer: 5, verbose: false };
const TAPS = 24;
const MIN_POINTS = 2 * TAPS;
/** A sound model of a remainder does not multiply it. */
const MAX_GAIN = 4;

/** `filter[ahead - 1][age]` is what the remainder `age` steps ago adds to its forecast `ahead` steps on. */
export type ArimaFilter = number[][];

/**
 * Fits ARIMA(2,0,1) and returns its forecast as a linear filter, or undefined if the fit cannot be trusted.
 * The package cannot forecast from new data without a refit, so the filter is read off by swapping unit impulses
 * into its private `ts` field. That is why its version is pinned.
 */
export function fitArima(remainder: number[], horizon: number): ArimaFilter | undefined {
  const known = remainder.filter((value) => !Number.isNaN(value));
  const size = Math.sqrt(known.reduce((sum, value) => sum + value * value, 0) / known.length);
  if (known.length < MIN_POINTS || !(size > 1e-6)) return undefined;
  const model = new ARIMA(OPTIONS);
  try {
    model.train(known.map((value) => value / size));
    const respond = (age?: number): number[] => {
      const impulse = new Float64Array(known.length);
      if (age !== undefined) impulse[known.length - 1 - age] = 1;
      return Object.assign(model, { ts: new Uint8Array(impulse.buffer) }).predict(horizon)[0];
    };
    const constant = respond();
    const responses = Array.from({ length: TAPS }, (_, age) => respond(age));
    const filter = constant.map((base, ahead) => responses.map((response) => response[ahead]! - base));
    return filter.every(isSound) ? filter : undefined;
  } catch {
    return undefined;
  } finally {
    model.destroy();
  }
}

function isSound(taps: number[]): boolean {
  return taps.reduce((sum, tap) => sum + Math.abs(tap), 0) <= MAX_GAIN;
}

/** One row of a filter applied to the remainder up to `step`. An unknown value is taken to equal the next newer one. */
export function applyTaps(taps: number[], remainder: { get(step: number): number }, step: number): number {
  let sum = 0;
  let value = 0;
  for (let age = 0; age < taps.length; age++) {
    const known = remainder.get(step - age);
    if (!Number.isNaN(known)) value = known;
    sum += taps[age]! * value;
  }
  return sum;
}
