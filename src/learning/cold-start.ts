import { median, min, quantile } from "d3-array";
import type { Replica } from "../floor/workload.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/** In order of preference: a peak will need fresh nodes, while a rollout reuses the nodes that it has. */
export const START_KINDS = { fresh: "on fresh nodes", warm: "on warm nodes", rollout: "in a rollout" };

/** The time that one replica took from creation to its first Ready. */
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
/** The Cluster Autoscaler gives up on a node after 15 minutes, so a longer wait may be a shortage of GPUs. */
const LONG_WAIT_MS = 20 * MINUTE_MS;
const LONG_START_MS = 45 * MINUTE_MS;
/** Anything longer is taken for a pod that lost its readiness and got it back. */
const LONGEST_START_MS = 2 * HOUR_MS;
const OUTLIER_FACTOR = 2;
/** Two starts are similar if neither took more than this many times as long as the other. */
const SIMILAR_FACTOR = 1.5;
const ROLLOUT_MS = 3 * HOUR_MS;

type Seen = Pick<Start, "revision" | "createdMs">;

/** On a full cluster a rollout's pods wait for the old ones to drain, which looks like a wait for a new node. */
function isRollout({ revision, createdMs }: Seen, all: readonly Seen[]): boolean {
  const firstMs = min(all, (other) => (other.revision === revision ? other.createdMs : undefined))!;
  return createdMs - firstMs < ROLLOUT_MS && all.some((other) => other.createdMs < firstMs);
}

function startOf(replica: Replica, all: readonly Seen[]): Start[] {
  const { id, revision, createdMs, scheduledMs = createdMs, readyMs, hasRestarted } = replica;
  // Kubernetes keeps only the last change of readiness, which after a restart is not the first.
  if (readyMs === undefined || hasRestarted) return [];
  const [waitMs, totalMs] = [scheduledMs - createdMs, readyMs - createdMs];
  if (totalMs <= 0 || totalMs > LONGEST_START_MS) return [];
  const kind =
    replica.isReplacement || isRollout(replica, all) ? "rollout" : waitMs >= FRESH_NODE_WAIT_MS ? "fresh" : "warm";
  return [{ id, revision, kind, createdMs, waitMs, totalMs }];
}

function byKind(starts: readonly Start[]): Start[][] {
  return Object.keys(START_KINDS).map((kind) => starts.filter((start) => start.kind === kind));
}

/** A start is kept as first seen, so a later loss of readiness cannot lengthen it. Each kind has its own limit. */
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

/** A slow start may be a one-off shortage, or a pod that lost its readiness. It counts only if it recurs. */
function withoutOutliers(starts: readonly Start[], startsOfAllKinds: number): Start[] {
  const medianMs = median(starts, ({ totalMs }) => totalMs)!;
  return starts.filter(({ createdMs, waitMs, totalMs }) => {
    const isLong = waitMs > LONG_WAIT_MS || totalMs > LONG_START_MS;
    if (!isLong && totalMs <= OUTLIER_FACTOR * medianMs) return true;
    const similar = starts.filter((other) => Math.abs(Math.log(other.totalMs / totalMs)) < Math.log(SIMILAR_FACTOR));
    const onAnotherOccasion = similar.some((other) => Math.abs(other.createdMs - createdMs) >= totalMs);
    return onAnotherOccasion || similar.length >= (isLong ? Math.max(2, startsOfAllKinds / 2) : 3);
  });
}

export interface MeasuredStart {
  coldStartMs: number;
  waitMs: number;
  count: number;
  kind: Start["kind"];
}

/** The 90th percentile of the first kind in START_KINDS that has any starts. */
export function measureColdStart(starts: readonly Start[]): MeasuredStart | undefined {
  const chosen = byKind(starts)
    .map((ofKind) => withoutOutliers(ofKind, starts.length))
    .find(({ length }) => length > 0);
  if (!chosen) return undefined;
  const high = (key: "totalMs" | "waitMs"): number =>
    Math.round(quantile(chosen, 0.9, (start) => start[key])! / SECOND_MS) * SECOND_MS;
  return { coldStartMs: high("totalMs"), waitMs: high("waitMs"), count: chosen.length, kind: chosen[0]!.kind };
}
