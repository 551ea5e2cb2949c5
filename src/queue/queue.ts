import { setTimeout as delay } from "node:timers/promises";
import { type Job, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { messageOf } from "../errors.ts";
import type { Snapshot } from "../metrics/snapshot.ts";
import { SECOND_MS } from "../time.ts";
import { type Recurring, syncSchedulers } from "./schedulers.ts";

export interface QueueSettings {
  redisUrl: string;
  name: string;
  now: () => number;
  warn: (message: string) => void;
}

export interface JobQueue {
  start(jobs: readonly Recurring[]): void;
  isReady(): boolean;
  /** Shared through Redis, so that every worker shows the same metrics whichever of them ran the tick. */
  share(snapshot: Snapshot): Promise<void>;
  shared(): Promise<Snapshot[]>;
  /** Lets the running jobs finish, and returns even if Redis does not answer. */
  close(): Promise<void>;
}

const JOBS_AT_ONCE = 8;
/** Also restores the schedulers in a Redis that was flushed without dropping its connections. */
const RESYNC_MS = 30 * SECOND_MS;
const CLOCK_SKEW_MS = 10 * SECOND_MS;
const POLL_MS = 50;
const COMMAND_TIMEOUT_MS = 5 * SECOND_MS;

export function connectQueue({ redisUrl, name, now, warn }: QueueSettings): JobQueue {
  let isClosing = false;
  const retryStrategy = (attempt: number): number | null => (isClosing ? null : Math.min(attempt * 100, SECOND_MS));
  // Commands fail at once while Redis is down, but BullMQ's worker needs a connection that waits for it.
  const redis = new Redis(redisUrl, { retryStrategy, enableOfflineQueue: false, commandTimeout: COMMAND_TIMEOUT_MS });
  const workerRedis = new Redis(redisUrl, { retryStrategy, maxRetriesPerRequest: null });
  const queue = new Queue(name, { connection: redis });
  const snapshotsKey = `${name}:snapshots`;
  const known = new Map<string, Snapshot>();
  const running = new Set<Promise<void>>();
  const unrecorded = new Set<string | undefined>();
  let worker: Worker | undefined;
  let timer: NodeJS.Timeout | undefined;
  let isSynced = false;
  let lastWarning = "";

  function warnOnce(error: unknown): void {
    const message = `Redis: ${messageOf(error) || "cannot connect"}. Check REDIS_URL; the worker goes on when it is back.`;
    if (message !== lastWarning) warn(message);
    lastWarning = message;
  }
  for (const source of [redis, workerRedis, queue]) (source as NodeJS.EventEmitter).on("error", warnOnce);

  async function shared(): Promise<Snapshot[]> {
    // While Redis is down, the last values are served, so an alert can see how old they are.
    const stored = await redis.hvals(snapshotsKey).catch(() => []);
    for (const snapshot of stored.map((text) => JSON.parse(text) as Snapshot)) known.set(snapshot.target, snapshot);
    return [...known.values()];
  }

  return {
    start(jobs) {
      const sync = (): void =>
        void syncSchedulers(queue, jobs).then(
          () => ([isSynced, lastWarning] = [true, ""]),
          (error: unknown) => {
            isSynced = false;
            warnOnce(error);
          },
        );
      redis.on("ready", sync);
      timer = setInterval(sync, RESYNC_MS);
      const process = async ({ name: id, opts }: Job): Promise<void> => {
        const job = jobs.find((each) => each.id === id);
        const [clockMs, dueMs] = [now(), opts.prevMillis ?? 0];
        if (!job || clockMs - dueMs >= job.staleAfterMs) return warn(`Dropped a stale job for ${id}.`);
        // Another worker's clock may have started this job. A slower clock here must not put it in the interval before.
        const work = job.work(dueMs - clockMs <= CLOCK_SKEW_MS ? Math.max(clockMs, dueMs) : clockMs);
        running.add(work);
        await work.finally(() => running.delete(work));
      };
      worker = new Worker(name, process, { connection: workerRedis, concurrency: JOBS_AT_ONCE })
        .on("error", warnOnce)
        .on("active", (job) => unrecorded.add(job.id))
        .on("completed", (job) => unrecorded.delete(job.id))
        .on("failed", (job) => unrecorded.delete(job?.id));
    },
    isReady: () => redis.status === "ready" && isSynced,
    async share(snapshot) {
      const before = await redis.hget(snapshotsKey, snapshot.target).catch(() => null);
      const earlier = before ? (JSON.parse(before) as Snapshot) : known.get(snapshot.target);
      const merged = { ...snapshot, values: { ...earlier?.values, ...snapshot.values } };
      known.set(snapshot.target, merged);
      await redis.hset(snapshotsKey, snapshot.target, JSON.stringify(merged)).catch(warnOnce);
    },
    shared,
    async close() {
      clearInterval(timer);
      // BullMQ's own graceful close waits for Redis without limit, and cannot be forced once it has begun.
      await worker?.pause(true);
      while (running.size > 0) await Promise.allSettled(running);
      // A finished job that Redis has not recorded is run again later, which is safe.
      for (
        let waitedMs = 0;
        unrecorded.size > 0 && redis.status === "ready" && waitedMs < COMMAND_TIMEOUT_MS;
        waitedMs += POLL_MS
      )
        await delay(POLL_MS);
      isClosing = true;
      await worker?.close(true);
      redis.disconnect();
      workerRedis.disconnect();
    },
  };
}
