import type { Notice } from "../floor/reasons.ts";
import type { Series } from "../series.ts";
import { counted } from "../wording.ts";

export interface History {
  series: Series;
  notices: Notice[];
  /** How a file was read, so that a person can spot a wrong unit or column. */
  origin?: string;
}

// No fleet takes a billion requests or tokens a second; such a value is a broken counter or query.
const MAX_RATE = 1e9;

export function isRate(value: number): boolean {
  return value >= 0 && value <= MAX_RATE;
}

export function badSamples(count: number): Notice[] {
  if (count === 0) return [];
  const message = `${counted(count, "sample")} with no possible rate (NaN, infinite, negative or absurdly high) counted as unknown, not as zero.`;
  return [{ code: "bad-samples", message }];
}
