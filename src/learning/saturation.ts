import { extent, greatest } from "d3-array";
import { HOUR_MS } from "../time.ts";
import { MIN_STEPS, percentile } from "./evidence.ts";
import type { Signal } from "./stored-capacity.ts";

/** A step's load on one replica, and the limit that it broke, if any. */
export interface Trial {
  timeMs: number;
  loadRps: number;
  breach: Signal | undefined;
}

export interface Saturation {
  rps: number;
  signal: Signal;
  /** Whether it was seen on more than one occasion. */
  recurs: boolean;
  /** The steps that show it. */
  timesMs: ReadonlySet<number>;
}

/** What is over within this time may be a single incident, such as a slow node or a load test. */
const INCIDENT_MS = 12 * HOUR_MS;
const NEARLY_ALL = 0.9;
/** Queues form a little before throughput reaches its maximum. */
const HEALTHY_SHARE_OF_LIMIT = 0.9;
/** A queue at more than this share of the heaviest healthy load was caused by load, and not by an incident. */
const NEAR_HEAVIEST = 0.8;

function saturationOf(rps: number, breached: readonly Trial[]): Saturation {
  const lightest = breached.slice(-2 * MIN_STEPS).map(({ breach }) => breach!);
  const signal = greatest(lightest, (each) => lightest.filter((other) => other === each).length)!;
  const timesMs = new Set(breached.map(({ timeMs }) => timeMs));
  const [firstMs = 0, lastMs = 0] = extent(timesMs);
  return { rps, signal, recurs: lastMs - firstMs > INCIDENT_MS, timesMs };
}

/** The heaviest load that was served well in several steps and, if `mustRecur`, on more than one occasion. */
export function heaviestHealthyRps(heaviestFirst: readonly Trial[], mustRecur: boolean): number {
  let [count, firstMs, lastMs] = [0, Infinity, -Infinity];
  for (const { timeMs, loadRps, breach } of heaviestFirst) {
    if (breach) continue;
    [count, firstMs, lastMs] = [count + 1, Math.min(firstMs, timeMs), Math.max(lastMs, timeMs)];
    if (count >= MIN_STEPS && (!mustRecur || lastMs - firstMs > INCIDENT_MS)) return loadRps;
  }
  return mustRecur ? heaviestHealthyRps(heaviestFirst, false) : 0;
}

/** Queues that begin near the heaviest healthy load show that it is the limit, even if healthy steps outnumber them. */
function queuesNearHeaviest(heaviestFirst: readonly Trial[], healthyRps: number): Saturation | undefined {
  const queued = heaviestFirst.filter(
    ({ breach, loadRps }) => breach === "queue" && loadRps > NEAR_HEAVIEST * healthyRps,
  );
  return queued.length >= MIN_STEPS && healthyRps > 0 ? saturationOf(healthyRps, queued) : undefined;
}

/** The load above which breaches most outnumber healthy steps. Breaches at light load, as on a bad node, are outvoted. */
export function findSaturation(heaviestFirst: readonly Trial[], healthyRps: number): Saturation | undefined {
  let [lead, bestLead, count] = [0, MIN_STEPS - 1, 0];
  heaviestFirst.forEach(({ breach }, index) => {
    lead += breach ? 1 : -1;
    if (lead > bestLead) [bestLead, count] = [lead, index + 1];
  });
  if (count === 0) return queuesNearHeaviest(heaviestFirst, healthyRps);
  const breached = heaviestFirst.slice(0, count).filter(({ breach }) => breach);
  const nextRps = heaviestFirst[count]?.loadRps ?? 0;
  // With almost no healthy step to vote against it, the lightest breach may be an outlier.
  const share = count > NEARLY_ALL * heaviestFirst.length ? 0.1 : 0;
  const lightestRps = percentile(breached, share, ({ loadRps }) => loadRps);
  return saturationOf(Math.max(nextRps, HEALTHY_SHARE_OF_LIMIT * lightestRps), breached);
}
