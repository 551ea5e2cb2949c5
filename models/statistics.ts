/** A mean that forgets: a value counts half as much `halfLife` values later. NaN is skipped. */
export class FadingMean {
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
  of(values: ArrayLike<number>, from = 0, to = values.length, stride = 1): this {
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
    const index = rank < 0 ? this.count + rank : rank;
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
