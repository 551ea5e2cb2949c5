/** Keeps a ratio finite on traffic that is exactly constant. */
export const TINY = 1e-9;

/** Starting from NaN keeps V8 from first compiling for whole numbers, and then again for fractions. */
export function unknowns(length: number): number[] {
  const values = [NaN];
  while (values.length < length) values.push(NaN);
  return values;
}

/** A mean that forgets: a value counts half as much `halfLife` values later. NaN is skipped. */
export class Ewma {
  value = 0;
  private weight = 0;
  private readonly keep: number;

  constructor(halfLife: number) {
    this.keep = 0.5 ** (1 / halfLife);
  }

  add(value: number): void {
    if (Number.isNaN(value)) return;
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
    if (this.values.length === 0) this.first = index;
    const offset = index - this.first;
    if (offset >= this.values.length) {
      const grown = new Float64Array(2 * offset + 1024).fill(NaN);
      grown.set(this.values);
      this.values = grown;
    }
    this.values[offset] = value;
  }

  slice(from: number, length: number): Float64Array {
    const values = new Float64Array(length);
    for (let index = 0; index < length; index++) values[index] = this.get(from + index);
    return values;
  }

  /** The values at the same place in each of `count` earlier periods, the latest first. */
  before(index: number, period: number, count: number): number[] {
    const values = unknowns(count);
    for (let back = 1; back <= count; back++) values[back - 1] = this.get(index - back * period);
    return values;
  }

  /** The highest known value from `from` through `to`, or NaN. */
  highest(from: number, to: number): number {
    let highest = -Infinity;
    for (let index = from; index <= to; index++) {
      const value = this.get(index);
      if (value > highest) highest = value;
    }
    return highest === -Infinity ? NaN : highest;
  }
}

/** A few numbers kept in order. It is reused, because a general sort for each step would double a forecast's time. */
export class Ranking {
  count = 0;
  private readonly sorted: Float64Array;

  constructor(capacity: number) {
    this.sorted = new Float64Array(capacity);
  }

  /** Starts again with the known values from `from` up to `to`, `stride` apart. */
  of(values: number[], from = 0, to = values.length, stride = 1): this {
    const sorted = this.sorted;
    let count = 0;
    for (let index = from; index < to; index += stride) {
      const value = values[index]!;
      if (Number.isNaN(value)) continue;
      let place = count++;
      for (; place > 0 && sorted[place - 1]! > value; place--) sorted[place] = sorted[place - 1]!;
      sorted[place] = value;
    }
    this.count = count;
    return this;
  }

  /** Rank 0 is the lowest and -1 the highest; NaN if there are too few. */
  at(rank: number): number {
    const index = rank + (rank < 0 ? this.count : 0);
    return index >= 0 && index < this.count ? this.sorted[index]! : NaN;
  }

  median(): number {
    return (this.at((this.count - 1) >> 1) + this.at(this.count >> 1)) / 2;
  }
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(highest, Math.max(lowest, value));
}

export function orElse(value: number, fallback: number): number {
  return Number.isNaN(value) ? fallback : value;
}

export function modulo(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor;
}

/** The highest value of a path after its index 0, which is the present. */
export function peakOf(path: Float64Array): number {
  let peak = 0;
  for (let ahead = 1; ahead < path.length; ahead++) peak = Math.max(peak, path[ahead]!);
  return peak;
}

/** Over the known values; NaN if there are none. */
export function weightedMean(values: number[], weights: Float64Array): number {
  let sum = 0;
  let total = 0;
  for (let index = 0; index < values.length; index++) {
    if (Number.isNaN(values[index])) continue;
    sum += weights[index]! * values[index]!;
    total += weights[index]!;
  }
  return sum / total;
}

/** Lowers the highest known value to at most `ratio` times the next, in place: what happened once is no habit. */
export function trimHighest(values: number[], ratio: number): void {
  let highest = -1;
  let next = -1;
  let place = 0;
  for (let index = 0; index < values.length; index++) {
    const value = values[index]!;
    if (value > highest) {
      next = highest;
      highest = value;
      place = index;
    } else if (value > next) next = value;
  }
  if (next >= 0) values[place] = Math.min(highest, ratio * next);
}
