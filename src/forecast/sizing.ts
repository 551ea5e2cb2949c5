import { type Distribution, expectation, quantile } from "../../models/distribution.ts";
import type { DemandForecast, Evidence, Need } from "./contract.ts";

/** A forecast of less than this share of one replica, and of the highest demand, is no traffic. */
const NO_TRAFFIC = 0.01;
/** Demand this far above capacity builds a queue within the minute, which makes all of its requests late. */
const ALL_LATE_OVERLOAD = 0.1;
/** A replica that runs has its cold start paid for, so it is kept at a cost of lateness this many times higher. */
const KEEP_FACTOR = 2;

export interface Sizing {
  /** Requests a second that one replica serves within the latency goal. */
  capacityRps: number;
  /** A late replica-hour of demand costs as much as `coverage / (1 - coverage)` idle ones. */
  coverage: number;
}

export interface Size {
  /** The forecast floor, before any cap. Zero when no traffic is expected. */
  replicas: number;
  /** What set `replicas`: demand ahead, the load there is now, or replicas that are starting or likely needed again. */
  cause: "demand" | "present-load" | "hold";
  /** The busiest sample stays below this with the probability `coverage`. */
  upperRps: number;
  /** What the newest sample needs, however old it is. */
  loadReplicas: number;
}

/** The replicas with the lowest expected cost, never fewer than the present load needs or than are still starting. */
export function size(forecast: DemandForecast, sizing: Sizing): Size {
  const { evidence, expectedRps, load } = forecast;
  const { prediction } = evidence[0]!;
  const loadReplicas = replicasForLoad(load.rps, sizing);
  if (!prediction) {
    const replicas = replicasForLoad(expectedRps, sizing);
    return { replicas, cause: "present-load", upperRps: expectedRps, loadReplicas };
  }
  const needs = evidence.map((tick) => needOf(tick, sizing));
  const { demand, wanted } = needs[0]!;
  const replicas = Math.max(wanted, heldReplicas(needs, forecast.startingTicks));
  const cause = replicas === demand ? "demand" : replicas === wanted ? "present-load" : "hold";
  return { replicas, cause, upperRps: Math.max(expectedRps, quantile(prediction.peak, sizing.coverage)), loadReplicas };
}

/**
 * The expected demand, in requests a second, that is late with this many replicas in the time that the tick covers.
 * It is not convex: far below the demand, everything is late with or without one more replica.
 */
export function expectedLateRps(forecast: DemandForecast, capacityRps: number, replicas: number): number {
  const { prediction } = forecast.evidence[0]!;
  const supplyRps = replicas * capacityRps;
  return prediction ? meanLateRps(prediction.sample, supplyRps) : lateRps(forecast.expectedRps, supplyRps);
}

function lateRps(rps: number, supplyRps: number): number {
  return rps > supplyRps ? rps * Math.min(1, (rps / supplyRps - 1) / ALL_LATE_OVERLOAD) : 0;
}

function meanLateRps(demand: Distribution, supplyRps: number): number {
  return expectation(demand, supplyRps, (rps) => lateRps(rps, supplyRps));
}

function needOf(tick: Evidence, { capacityRps, coverage }: Sizing): Need {
  const known = tick.needs ?? [];
  const found = known.find((need) => need.capacityRps === capacityRps && need.coverage === coverage);
  if (found) return found;
  const sizing = { capacityRps, coverage };
  const [demand, kept] = tick.prediction ? cheapestReplicas(tick.prediction.sample, sizing) : [0, 0];
  const wanted = Math.max(demand, replicasForLoad(tick.presentRps, sizing));
  const need = { capacityRps, coverage, demand, wanted, kept: Math.max(wanted, kept) };
  tick.needs = known.concat(need);
  return need;
}

/** The most that an earlier tick wanted and that no tick since could give up: it was still starting, or worth keeping. */
function heldReplicas(needs: Need[], startingTicks: number): number {
  let held = 0;
  // The oldest tick only shows whether the one after it was a raise.
  for (let age = 1; age < needs.length - 1; age++) {
    const { wanted } = needs[age]!;
    if (wanted <= held) continue;
    const isRaise = wanted > needs[age + 1]!.wanted;
    let replicas = wanted;
    for (let later = age - 1 - (isRaise ? startingTicks : 0); later >= 0; later--) {
      replicas = Math.min(replicas, needs[later]!.kept);
    }
    held = Math.max(held, replicas);
  }
  return held;
}

/** Minimises replicas plus the cost of late demand: for replicas to start, and for replicas to keep. */
function cheapestReplicas(demand: Distribution, { capacityRps, coverage }: Sizing): [number, number] {
  if (quantile(demand, coverage) <= NO_TRAFFIC * Math.min(capacityRps, demand.maxRps)) return [0, 0];
  const lateCost = coverage / (1 - coverage) / capacityRps;
  const start = { replicas: 0, cost: Infinity, lateCost };
  const keep = { ...start, lateCost: KEEP_FACTOR * lateCost };
  // Steps of 1% bound the search for a very large deployment.
  const fewest = Math.max(1, Math.floor(quantile(demand, 0.5) / capacityRps));
  for (let replicas = fewest; replicas < keep.cost; replicas += Math.ceil(replicas / 100)) {
    const late = meanLateRps(demand, replicas * capacityRps);
    for (const best of [start, keep]) {
      const cost = replicas + best.lateCost * late;
      if (cost < best.cost) [best.replicas, best.cost] = [replicas, cost];
    }
  }
  return [start.replicas, keep.replicas];
}

/** Any lasting overload builds a queue, so the load is rounded up. The margin is for rounding errors only. */
function replicasForLoad(rps: number, { capacityRps }: Sizing): number {
  return rps > 0 ? Math.max(1, Math.ceil(rps / capacityRps - 1e-6)) : 0;
}
