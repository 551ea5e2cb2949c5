import type { Prediction } from "../../models/contract.ts";
import { errorQuantile } from "../../models/past-errors.ts";

/** Less than this share of one replica is no traffic. */
const NO_TRAFFIC = 1e-3;

function rateAt({ centre, spread }: Prediction, error: number): number {
  return Math.max(0, centre + spread * error) ** 2;
}

export function expectedRate(prediction: Prediction): number {
  return rateAt(prediction, 0);
}

export function upperRate(prediction: Prediction, coverage: number): number {
  return rateAt(prediction, Math.max(0, errorQuantile(prediction, coverage)));
}

/** A replica is worth having when its expected use is more than `1 - coverage`. The first one is, for any traffic. */
export function replicasFor(prediction: Prediction, capacityRps: number, coverage: number): number {
  const upper = upperRate(prediction, coverage) / capacityRps;
  if (upper < NO_TRAFFIC) return 0;
  // Replicas wholly below the quantile are worth it and those wholly above are not, which leaves one in doubt.
  const whole = Math.floor(upper);
  let use = 0;
  for (let bin = prediction.errors.length - 1; bin >= 0; bin--) {
    const above = rateAt(prediction, prediction.errors[bin]!) / capacityRps - whole;
    if (above <= 0) break;
    use += prediction.shares[bin]! * Math.min(1, above);
  }
  return Math.max(1, use > 1 - coverage ? whole + 1 : whole);
}

/** The same rule for a rate that is certain. */
export function replicasForLoad(rps: number, capacityRps: number, coverage: number): number {
  return rps > 0 ? Math.max(1, Math.ceil(rps / capacityRps - (1 - coverage))) : 0;
}
