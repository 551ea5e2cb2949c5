import type { DemandPrediction } from "../../models/demand-model.ts";
import { meanExcess, quantile } from "../../models/distribution.ts";
import type { DemandForecast } from "./contract.ts";

/** A forecast of less than this share of one replica, and of the highest demand, is no traffic. */
const NO_TRAFFIC = 0.01;
/** A replica is paid for while it loads, so adding one takes more expected use than keeping one. */
const HYSTERESIS = 1.35;

export interface Sizing {
  /** Requests a second that one replica serves well. */
  capacityRps: number;
  coverage: number;
}

export interface Size {
  /** The forecast floor, before any cap. Zero when no traffic is expected. */
  replicas: number;
  /** What set `replicas`: demand ahead, the load there is now, or a replica kept because it is wanted back soon. */
  cause: "demand" | "present-load" | "hold";
  upperRps: number;
  /** What the newest sample needs, however old it is. */
  loadReplicas: number;
}

export function size({ prediction, expectedRps, load, hasGap }: DemandForecast, sizing: Sizing): Size {
  const loadReplicas = replicasForLoad(load.rps, sizing);
  const { coverage } = sizing;
  if (!prediction) {
    return {
      replicas: replicasForLoad(expectedRps, sizing),
      cause: "present-load",
      upperRps: expectedRps,
      loadReplicas,
    };
  }
  const worth = (power: number, need = prediction.need): number =>
    replicasWorthHaving({ ...prediction, need }, { ...sizing, coverage: coverage ** power });
  const demand = worth(HYSTERESIS);
  const present = hasGap ? 0 : loadReplicas;
  const started = Math.max(0, ...prediction.earlierNeeds.map((need) => worth(HYSTERESIS, need)));
  const replicas = Math.max(demand, present, Math.min(started, worth(1 / HYSTERESIS)));
  const cause = replicas === demand ? "demand" : replicas === present ? "present-load" : "hold";
  const upperRps = Math.max(expectedRps, quantile(prediction.peak, coverage), shiftingRate(prediction, coverage));
  return { replicas, cause, upperRps, loadReplicas };
}

/** The expected demand, in requests a second, that is late with this many replicas in the time that the tick covers. */
export function expectedLateRps(forecast: DemandForecast, capacityRps: number, replicas: number): number {
  const { prediction, expectedRps } = forecast;
  return prediction
    ? meanExcess(prediction.need, replicas * capacityRps)
    : Math.max(0, expectedRps - replicas * capacityRps);
}

/** The rate of a peak that may come early or late, where such peaks have come often enough to be worth covering. */
function shiftingRate({ shifting }: DemandPrediction, coverage: number): number {
  return shifting.probability > 1 - coverage ? shifting.rps : 0;
}

/** A replica is worth having when its expected use is more than `1 - coverage`. The first one is, for any traffic. */
function replicasWorthHaving(prediction: DemandPrediction, { capacityRps, coverage }: Sizing): number {
  const upper = quantile(prediction.need, coverage) / capacityRps;
  const forShifting = Math.round(shiftingRate(prediction, coverage) / capacityRps);
  if (upper <= NO_TRAFFIC * Math.min(1, prediction.maxRps / capacityRps)) return forShifting;
  // Replicas wholly below the quantile are worth it and those wholly above are not, which leaves one in doubt.
  const whole = Math.floor(upper);
  const use = meanExcess(prediction.need, whole * capacityRps, capacityRps) / capacityRps;
  return Math.max(1, forShifting, use > 1 - coverage ? whole + 1 : whole);
}

/** The same rule for a rate that is certain: at coverage 0.95, 3.04 replicas of load need 3 and 3.06 need 4. */
function replicasForLoad(rps: number, { capacityRps, coverage }: Sizing): number {
  return rps > 0 ? Math.max(1, Math.ceil(rps / capacityRps - (1 - coverage))) : 0;
}
