import { median, quantile } from "d3-array";
import type { Replica } from "../floor/workload.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/** One replica's way from creation to first Ready. */
export interface Start {
  id: string;
  createdMs: number;
  /** The part spent waiting for a node. */
  waitMs: number;
  totalMs: number;
}

const REMEMBERED_MS = 56 * DAY_MS;
const REMEMBERED_OF_EACH_KIND = 30;
/** The scheduler places a pod in a second or two if there is room, so a longer wait means that a node was made. */
const FRESH_NODE_WAIT_MS = 20 * SECOND_MS;
/** The Cluster Autoscaler gives up on a node after 15 minutes; a longer wait is a shortage, not a start. */
const STUCK_WAIT_MS = 20 * MINUTE_MS;
const LONGEST_START_MS = 2 * HOUR_MS;
/** With too few starts to compare, only one this short is believed. */
const LONGEST_LONE_START_MS = 45 * MINUTE_MS;
const OUTLIER_FACTOR = 2;

function startOf({ id, createdMs, scheduledMs = createdMs, readyMs, hasRestarted }: Replica): Start[] {
  // Kubernetes keeps only the last change of readiness, which after a restart is not the first.
  if (readyMs === undefined || hasRestarted) return [];
  const start = { id, createdMs, waitMs: scheduledMs - createdMs, totalMs: readyMs - createdMs };
  return start.totalMs > 0 && start.totalMs <= LONGEST_START_MS && start.waitMs <= STUCK_WAIT_MS ? [start] : [];
}

function byKind(starts: readonly Start[]): Start[][] {
  return [true, false].map((isFresh) => starts.filter(({ waitMs }) => waitMs >= FRESH_NODE_WAIT_MS === isFresh));
}

/** A start is kept as first seen, so a later flap cannot stretch it. Warm starts never crowd out those on fresh nodes. */
export function rememberStarts(known: readonly Start[], replicas: readonly Replica[], nowMs: number): Start[] {
  const seen = replicas.flatMap(startOf).filter(({ id }) => !known.some((start) => start.id === id));
  const recent = [...known, ...seen]
    .filter(({ createdMs }) => createdMs > nowMs - REMEMBERED_MS)
    .toSorted((first, second) => first.createdMs - second.createdMs);
  return byKind(recent).flatMap((starts) => starts.slice(-REMEMBERED_OF_EACH_KIND));
}

function believable(starts: Start[]): Start[] {
  const limitMs =
    starts.length < 3 ? LONGEST_LONE_START_MS : OUTLIER_FACTOR * median(starts, ({ totalMs }) => totalMs)!;
  return starts.filter(({ totalMs }) => totalMs <= limitMs);
}

export interface MeasuredStart {
  coldStartMs: number;
  waitMs: number;
  count: number;
  onFreshNodes: boolean;
}

/** The 90th percentile: of starts on fresh nodes if there are any, since that is what a peak will need. */
export function measureColdStart(starts: readonly Start[]): MeasuredStart | undefined {
  const [fresh = [], warm = []] = byKind(starts).map(believable);
  const chosen = fresh.length > 0 ? fresh : warm;
  if (chosen.length === 0) return undefined;
  const high = (key: "totalMs" | "waitMs"): number =>
    Math.round(quantile(chosen, 0.9, (start) => start[key])! / SECOND_MS) * SECOND_MS;
  return { coldStartMs: high("totalMs"), waitMs: high("waitMs"), count: chosen.length, onFreshNodes: chosen === fresh };
}
