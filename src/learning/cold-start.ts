import { median, min, quantile } from "d3-array";
import type { Replica } from "../floor/workload.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/** In the order in which they are preferred: a peak will need fresh nodes, and a rollout reuses its own. */
export const START_KINDS = { fresh: "on fresh nodes", warm: "on warm nodes", rollout: "in a rollout" };

/** One replica's way from creation to first Ready. */
export interface Start {
  id: string;
  revision: string;
  kind: keyof typeof START_KINDS;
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
/** A slow start with this many like it, itself included, is no fluke. */
const CLUSTER_SIZE = 3;
const ROLLOUT_MS = 3 * HOUR_MS;

type Seen = Pick<Start, "revision" | "createdMs">;

/** On a full cluster a rollout's pods wait for the old ones to drain, which would pass for a node being made. */
function isRollout({ revision, createdMs }: Seen, all: readonly Seen[]): boolean {
  const firstMs = min(all, (other) => (other.revision === revision ? other.createdMs : undefined))!;
  return createdMs - firstMs < ROLLOUT_MS && all.some((other) => other.createdMs < firstMs);
}

function startOf(replica: Replica, all: readonly Seen[]): Start[] {
  const { id, revision, createdMs, scheduledMs = createdMs, readyMs, hasRestarted } = replica;
  // Kubernetes keeps only the last change of readiness, which after a restart is not the first.
  if (readyMs === undefined || hasRestarted) return [];
  const [waitMs, totalMs] = [scheduledMs - createdMs, readyMs - createdMs];
  if (totalMs <= 0 || totalMs > LONGEST_START_MS || waitMs > STUCK_WAIT_MS) return [];
  const kind = isRollout(replica, all) ? "rollout" : waitMs >= FRESH_NODE_WAIT_MS ? "fresh" : "warm";
  return [{ id, revision, kind, createdMs, waitMs, totalMs }];
}

function byKind(starts: readonly Start[]): Start[][] {
  return Object.keys(START_KINDS).map((kind) => starts.filter((start) => start.kind === kind));
}

/** A start is kept as first seen, so a later flap cannot stretch it. No kind crowds out another. */
export function rememberStarts(known: readonly Start[], replicas: readonly Replica[], nowMs: number): Start[] {
  const all = [...known, ...replicas];
  const seen = replicas
    .filter(({ id }) => !known.some((start) => start.id === id))
    .flatMap((replica) => startOf(replica, all));
  const recent = [...known, ...seen]
    .filter(({ createdMs }) => createdMs > nowMs - REMEMBERED_MS)
    .toSorted((first, second) => first.createdMs - second.createdMs);
  return byKind(recent).flatMap((starts) => starts.slice(-REMEMBERED_OF_EACH_KIND));
}

function believable(starts: Start[]): Start[] {
  const limitMs =
    starts.length < CLUSTER_SIZE ? LONGEST_LONE_START_MS : OUTLIER_FACTOR * median(starts, ({ totalMs }) => totalMs)!;
  const hasPeers = (totalMs: number): boolean =>
    starts.filter((other) => Math.abs(other.totalMs / totalMs - 1) < 0.25).length >= CLUSTER_SIZE;
  return starts.filter(({ totalMs }) => totalMs <= limitMs || (totalMs <= LONGEST_LONE_START_MS && hasPeers(totalMs)));
}

export interface MeasuredStart {
  coldStartMs: number;
  waitMs: number;
  count: number;
  kind: Start["kind"];
}

/** The 90th percentile of the most telling kind of start that there is. */
export function measureColdStart(starts: readonly Start[]): MeasuredStart | undefined {
  const chosen = byKind(starts)
    .map(believable)
    .find(({ length }) => length > 0);
  if (!chosen) return undefined;
  const high = (key: "totalMs" | "waitMs"): number =>
    Math.round(quantile(chosen, 0.9, (start) => start[key])! / SECOND_MS) * SECOND_MS;
  return { coldStartMs: high("totalMs"), waitMs: high("waitMs"), count: chosen.length, kind: chosen[0]!.kind };
}
