import type { Timeline } from "./simulate.ts";
import type { Traffic } from "./traffic.ts";

export interface Score {
  /** Paid for, including the time that replicas took to start. */
  replicaHours: number;
  /** The replica-hours that the demand would have filled exactly. */
  demandHours: number;
  /** The share of requests that waited too long in the queue. */
  late: number;
  podStarts: number;
  /** The share of demand that was above the capacity of the ready replicas. */
  unserved: number;
  /** The minutes in which that happened. */
  minutesShort: number;
}

/** Scores the minutes from `from` up to `to`. Those with unknown demand count only for pod starts. */
export function scoreOf({ demand }: Traffic, timeline: Timeline, from = 0, to = demand.length): Score {
  const { replicas, ready } = timeline;
  let [paid, total, late, podStarts, unserved, minutesShort] = [0, 0, 0, 0, 0, 0];
  for (let minute = from; minute < to; minute++) {
    if (minute > 0) podStarts += Math.max(0, replicas[minute]! - replicas[minute - 1]!);
    if (Number.isNaN(demand[minute])) continue;
    paid += replicas[minute]!;
    total += demand[minute]!;
    late += timeline.late[minute]!;
    if (demand[minute]! <= ready[minute]!) continue;
    unserved += demand[minute]! - ready[minute]!;
    minutesShort++;
  }
  const shares = { late: late / total || 0, unserved: unserved / total || 0 };
  return { replicaHours: paid / 60, demandHours: total / 60, podStarts, minutesShort, ...shares };
}

/**
 * Cost and lateness as one number: GPU time beyond the demand, plus the late share at the price that `coverage` sets.
 * At 0.95, making one request in a hundred late is as bad as paying for 20% more than the demand.
 */
export function wasteOf({ replicaHours, demandHours, late }: Score, coverage: number): number {
  return demandHours > 0 ? replicaHours / demandHours - 1 + late / (1 - coverage) : 0;
}
