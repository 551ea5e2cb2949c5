/** Keeps a ratio finite on traffic that is exactly constant. */
export const TINY = 1e-9;
/** The half-lives of averages over the last minutes and over the last hours. */
export const QUICK_HOURS = 0.2;
export const SLOW_HOURS = 2;

/** An exponentially weighted moving average: a value counts half as much `halfLife` values later. NaN is skipped. */
export class Ewma {
  value = 0;
  private weight = 0;
  private readonly keep: number;

  constructor(halfLife: number) {
    this.keep = 0.5 ** (1 / halfLife);
  }

  /** `skipped` values were missing before this one, which ages the others as well. */
  add(value: number, skipped = 0): void {
    if (Number.isNaN(value)) return;
    if (skipped > 0) this.weight *= this.keep ** skipped;
    this.weight = this.weight * this.keep + 1;
    this.value += (value - this.value) / this.weight;
  }
}

/** Numbers by step or position. Whatever was never set reads as NaN. */
export class Track {
  private values = new Float64Array(0);
  private first = 0;

  get(index: number): number {
    const offset = index - this.first;
    return offset >= 0 && offset < this.values.length ? this.values[offset]! : NaN;
  }

  set(index: number, value: number): void {
    // The room before the first index is for clocks that go back.
    if (this.values.length === 0) this.first = index - 64;
    const offset = index - this.first;
    if (offset >= this.values.length) {
      const grown = new Float64Array(2 * offset).fill(NaN);
      grown.set(this.values);
      this.values = grown;
    }
    this.values[offset] = value;
  }

  /** The highest known value from `from` through `to`, or the lowest with a `sign` of -1. NaN if none is known. */
  extreme(from: number, to: number, sign: 1 | -1): number {
    const { values, first } = this;
    const last = Math.min(to - first, values.length - 1);
    let best = -Infinity;
    for (let offset = Math.max(0, from - first); offset <= last; offset++) {
      if (sign * values[offset]! > best) best = sign * values[offset]!;
    }
    return best === -Infinity ? NaN : sign * best;
  }

  slice(from: number, length: number): number[] {
    const values: number[] = [];
    for (let index = from; index < from + length; index++) values.push(this.get(index));
    return values;
  }
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(highest, Math.max(lowest, value));
}

export function orElse(value: number, fallback: number): number {
  return Number.isNaN(value) ? fallback : value;
}

/** The root mean square distance of values from a point. */
export function distanceOf(values: number[], from: number): number {
  return Math.sqrt(values.reduce((sum, value) => sum + (value - from) ** 2, 0) / values.length);
}

// The functions below skip unknown values, and give NaN if too few are known.

export function quantileOf(values: number[], probability: number): number {
  const known = new Float64Array(values.filter((value) => !Number.isNaN(value))).sort();
  return known[Math.floor(probability * known.length)] ?? NaN;
}

export function mean(values: number[], weights?: number[]): number {
  let sum = 0;
  let total = 0;
  for (let index = 0; index < values.length; index++) {
    if (Number.isNaN(values[index])) continue;
    const weight = weights ? weights[index]! : 1;
    sum += weight * values[index]!;
    total += weight;
  }
  return sum / total;
}

/** Of every `stride`-th value, starting at `from`. */
export function highest(values: number[], from = 0, stride = 1): number {
  let first = -Infinity;
  for (let index = from; index < values.length; index += stride) if (values[index]! > first) first = values[index]!;
  return first === -Infinity ? NaN : first;
}

/** The highest value that was reached twice. */
export function secondHighest(values: number[]): number {
  let first = -Infinity;
  let second = -Infinity;
  for (let index = 0; index < values.length; index++) {
    const value = values[index]!;
    if (!(value > second)) continue;
    second = Math.min(first, value);
    first = Math.max(first, value);
  }
  return second === -Infinity ? NaN : second;
}
