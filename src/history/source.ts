import type { Notice } from "../floor/reasons.ts";
import type { LiveScaler } from "../floor/scaler.ts";
import type { Series } from "../series.ts";
import type { Target } from "../target.ts";
import { counted } from "../wording.ts";

export interface History {
  series: Series;
  notices: Notice[];
}

/** Fails with a TargetError when there is no history to be had. */
export type HistorySource = (target: Target, tickMs: number, scaler?: LiveScaler) => Promise<History>;

// No service takes a billion requests a second; such a value is a broken counter or query.
const MAX_RATE_RPS = 1e9;

export function isRate(value: number): boolean {
  return value >= 0 && value <= MAX_RATE_RPS;
}

export function badSamples(count: number): Notice[] {
  if (count === 0) return [];
  const message = `${counted(count, "sample")} with no possible rate (NaN, infinite or negative) counted as unknown, not as zero.`;
  return [{ code: "bad-samples", message }];
}
