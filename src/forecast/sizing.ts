import type { Band, Prediction } from "../../models/contract.ts";
import { errorQuantile, ERRORS } from "../../models/past-errors.ts";

/** A forecast of less than this share of one replica, and of the highest demand, is no traffic. */
const NO_TRAFFIC = 0.01;
/**
 * A replica is paid for while it loads, so adding one takes more expected use than keeping one: at coverage 0.95,
 * 6.7% against 3.7%.
 */
const HYSTERESIS = 1.35;

export interface Sizing {
  capacityRps: number;
  coverage: number;
}

function rateOf(value: number, { ceiling }: Prediction): number {
  return Math.min(ceiling, Math.max(0, value)) ** 2;
}

function rateAt({ centre, spread }: Band, error: number, prediction: Prediction): number {
  return rateOf(centre + spread * error, prediction);
}

/** The rate of a peak that may come early or late, where such peaks have come often enough to be worth covering. */
function shiftingRate(prediction: Prediction, coverage: number): number {
  const { shifting } = prediction;
  return shifting && shifting.share > 1 - coverage ? rateOf(shifting.value, prediction) : 0;
}

export function ratesOf(prediction: Prediction, coverage: number): { expectedRps: number; upperRps: number } {
  const expectedRps = rateOf(prediction.expected, prediction);
  const upperRps = rateAt(prediction.peak, errorQuantile(prediction.shares, coverage), prediction);
  return { expectedRps, upperRps: Math.max(expectedRps, upperRps, shiftingRate(prediction, coverage)) };
}

/** The replicas worth starting for a need. */
export function replicasToAdd(
  prediction: Prediction,
  { capacityRps, coverage }: Sizing,
  need = prediction.need,
): number {
  return replicasWorthHaving(prediction, need, { capacityRps, coverage: coverage ** HYSTERESIS });
}

/** The replicas that earlier needs started and that are still worth keeping. */
export function replicasToKeep(
  prediction: Prediction,
  { capacityRps, coverage }: Sizing,
  earlierNeeds: Band[],
): number {
  const started = earlierNeeds.map((need) => replicasToAdd(prediction, { capacityRps, coverage }, need));
  const worthKeeping = replicasWorthHaving(prediction, prediction.need, {
    capacityRps,
    coverage: coverage ** (1 / HYSTERESIS),
  });
  return Math.min(worthKeeping, Math.max(0, ...started));
}

/** A replica is worth having when its expected use is more than `1 - coverage`. The first one is, for any traffic. */
function replicasWorthHaving(prediction: Prediction, need: Band, { capacityRps, coverage }: Sizing): number {
  const quantile = rateAt(need, errorQuantile(prediction.shares, coverage), prediction) / capacityRps;
  const forShifting = Math.round(shiftingRate(prediction, coverage) / capacityRps);
  if (quantile <= NO_TRAFFIC * Math.min(1, prediction.ceiling ** 2 / capacityRps)) return forShifting;
  // Replicas wholly below the quantile are worth it and those wholly above are not, which leaves one in doubt.
  const whole = Math.floor(quantile);
  let use = 0;
  for (let bin = ERRORS.length - 1; bin >= 0; bin--) {
    const above = rateAt(need, ERRORS[bin]!, prediction) / capacityRps - whole;
    if (above <= 0) break;
    use += prediction.shares[bin]! * Math.min(1, above);
  }
  return Math.max(1, forShifting, use > 1 - coverage ? whole + 1 : whole);
}

/** The same rule for a rate that is certain: at coverage 0.95, 3.04 replicas of load need 3 and 3.06 need 4. */
export function replicasForLoad(rps: number, { capacityRps, coverage }: Sizing): number {
  return rps > 0 ? Math.max(1, Math.ceil(rps / capacityRps - (1 - coverage))) : 0;
}
