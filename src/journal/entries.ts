import type { Pin } from "../floor/autoscaler.ts";
import type { TargetResult } from "../floor/result.ts";
import { peakIn } from "../series.ts";
import { placedReplicas } from "../pool/holding.ts";
import { tickOf } from "../target.ts";
import type { Observation } from "../tick/types.ts";
import { alignDown, SECOND_MS } from "../time.ts";
import type { Entry } from "./types.ts";

const MAX_MESSAGE_LENGTH = 600;

/** Three significant digits, as in the output. More would make the journal much larger. */
function rounded(value: number | undefined): number | undefined {
  return value === undefined || !Number.isFinite(value) ? undefined : Number(value.toPrecision(3));
}

export function resultEntry(result: TargetResult, source: Entry["source"], nowMs: number, pin?: Pin): Entry {
  const { floor, previous, applied, reason, message, claims, basis, pool } = result;
  const notices = result.notices
    .filter((notice) => notice.message !== message)
    .map((notice) => ({ code: notice.code, message: notice.message.slice(0, MAX_MESSAGE_LENGTH) }));
  return {
    timeMs: alignDown(nowMs, SECOND_MS),
    source,
    floor: floor ?? undefined,
    previous,
    applied,
    reason,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    notices: notices.length > 0 ? notices : undefined,
    claims,
    pin,
    models: basis?.models,
    expectedRps: rounded(basis?.expected),
    upperRps: rounded(basis?.upper),
    capacityRps: rounded(basis?.capacity),
    coldStartSeconds: basis && Math.round(basis.coldStartSeconds),
    pool: pool && {
      name: pool.name,
      wantedReplicas: pool.wantedReplicas,
      grantedReplicas: pool.grantedReplicas,
      shortGpus: pool.shortGpus,
    },
  };
}

export function tickEntry({ target, autoscaler, workload, history, nowMs }: Observation, result: TargetResult): Entry {
  const tickMs = tickOf(target, nowMs);
  const { demand } = history;
  const pin = result.claims?.some(({ reason }) => reason === "pinned") ? autoscaler.pin : undefined;
  const replicas = workload && placedReplicas(workload);
  return {
    ...resultEntry(result, "tick", nowMs, pin),
    seenRps:
      demand && rounded(peakIn(demand, { fromMs: tickMs - Math.max(target.intervalMs, demand.stepMs), toMs: tickMs })),
    gpusPerReplica: target.gpusPerReplica,
    running: replicas?.length,
    ready: replicas?.filter(({ readyMs }) => readyMs !== undefined).length,
  };
}

/** Two entries with one key record the same decision. */
export function keyOf({ timeMs, source, previous, applied, reason, pin }: Entry): string {
  return [timeMs, source, previous, applied, reason, pin?.untilMs].join();
}

/** In order of time, with each decision once. So a write that is repeated changes nothing. */
export function mergeEntries(known: readonly Entry[], added: readonly Entry[]): Entry[] {
  const keys = new Set(known.map(keyOf));
  return [...known, ...added.filter((entry) => !keys.has(keyOf(entry)))].toSorted(
    (first, second) => first.timeMs - second.timeMs,
  );
}

/** Removes each message that repeats the one before it with other numbers. Those would fill most of the journal. */
export function withoutRepeatedMessages(entries: readonly Entry[]): Entry[] {
  let lastPattern: string | undefined;
  return entries.map((entry) => {
    const { source, floor, reason, pin, message } = entry;
    if (message === undefined) return entry;
    const pattern = [source, floor, reason, pin?.untilMs, message.replaceAll(/\d[\d.,]*/g, "")].join();
    const isRepeated = pattern === lastPattern;
    lastPattern = pattern;
    return isRepeated ? { ...entry, message: undefined } : entry;
  });
}
