import type { Band } from "./contract.ts";

/** Steps are compared with a margin of this many spreads, to find the one that needs the most. */
export const TYPICAL_MARGIN = 2;

/** What surrounds a path at its horizon. */
export interface Margin {
  spread: number;
  /** How far the path is moved. Nearer steps move less. */
  bias: number;
  /** The share by which the spread is narrower one step ahead. */
  nearAdvantage: number;
}

/** The bands of a path's peak and of its neediest step. */
export function bandsOf(path: Float64Array, { spread, bias, nearAdvantage }: Margin): { peak: Band; need: Band } {
  const horizon = path.length - 1;
  const narrowing = (spread * nearAdvantage) / Math.max(1, horizon - 1);
  const peak = { centre: -Infinity, spread };
  const need = { centre: -Infinity, spread };
  for (let ahead = 1; ahead <= horizon; ahead++) {
    const centre = path[ahead]! + (bias * ahead) / horizon;
    const narrowed = spread - narrowing * (horizon - ahead);
    peak.centre = Math.max(peak.centre, centre);
    if (centre + TYPICAL_MARGIN * narrowed <= need.centre + TYPICAL_MARGIN * need.spread) continue;
    need.centre = centre;
    need.spread = narrowed;
  }
  return { peak, need };
}
