import type { Queue } from "bullmq";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/** A job that recurs. Cron patterns are used because BullMQ's `every` schedules are known to stop or double. */
export interface Recurring {
  id: string;
  pattern: string;
  timezone: string;
  /** A job that is later than this is dropped, since a newer one has taken its place. */
  staleAfterMs: number;
  retryAfterMs: number;
  work(nowMs: number): Promise<void>;
}

const ATTEMPTS = 4;

export function everyPattern(intervalMs: number): string {
  if (intervalMs < MINUTE_MS) return `*/${intervalMs / SECOND_MS} * * * * *`;
  return intervalMs < HOUR_MS ? `*/${intervalMs / MINUTE_MS} * * * *` : "0 * * * *";
}

export function dailyPattern(minuteOfDay: number): string {
  return `${minuteOfDay % 60} ${Math.floor(minuteOfDay / 60)} * * *`;
}

/** Makes Redis hold exactly these schedulers. One that is already right is left alone, as is its waiting job. */
export async function syncSchedulers(queue: Queue, wanted: readonly Recurring[]): Promise<void> {
  const present = new Map((await queue.getJobSchedulers()).map((scheduler) => [scheduler.key, scheduler]));
  for (const { id, pattern, timezone, retryAfterMs } of wanted) {
    const { pattern: was, tz } = present.get(id) ?? {};
    present.delete(id);
    if (was === pattern && tz === timezone) continue;
    const opts = {
      attempts: ATTEMPTS,
      backoff: { type: "exponential", delay: retryAfterMs },
      removeOnComplete: true,
      removeOnFail: 100,
    };
    await queue.upsertJobScheduler(id, { pattern, tz: timezone }, { name: id, opts });
  }
  for (const id of present.keys()) await queue.removeJobScheduler(id);
}
