import { NOTICE_STATUS, type NoticeCode } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import { MINUTE_MS, SECOND_MS } from "../time.ts";

export interface Alert {
  target: string;
  isCleared: boolean;
  title: string;
  message: string;
}

/** A condition that is true, or was true until `absentSinceMs`. This is stored, so its keys must not change. */
export interface Tracked {
  sinceMs: number;
  /** Whether its alert has been sent. */
  isTold: boolean;
  absentSinceMs?: number | undefined;
}

interface Condition {
  title: string;
  cleared: string;
  codes: NoticeCode[];
  /** How long it must last before an alert is sent, so that a brief fault wakes nobody. */
  delayMs?: number;
}

const CONDITIONS: Record<string, Condition> = {
  capped: {
    title: "The forecast peak exceeds the cap",
    cleared: "The forecast is within the cap again",
    codes: ["capped-by-max-floor", "capped-by-maximum"],
  },
  unproven: {
    title: "The forecast exceeds the most replicas that this target has run",
    cleared: "The forecast is within what this target has run again",
    codes: ["capped-by-experience"],
    // A new target passes its record every few hours, and learns its capacity from that within an hour.
    delayMs: 90 * MINUTE_MS,
  },
  warmUp: {
    title: "Warm-up replicas are not coming",
    cleared: "Warm-up replicas are no longer missing",
    codes: ["no-gpu", "not-ready"],
  },
  quota: {
    title: "A ResourceQuota refuses the warm-up replicas",
    cleared: "The ResourceQuota no longer refuses replicas",
    codes: ["quota-exceeded"],
    // In a hand-over, the quota refuses new pods until the old ones have drained.
    delayMs: 5 * MINUTE_MS,
  },
  pool: {
    title: "A pool has too few GPUs",
    cleared: "The pool has enough GPUs again",
    codes: ["pool-short"],
  },
  history: {
    title: "History has gone missing",
    cleared: "History is back",
    codes: [
      "history-gap",
      "prometheus-unavailable",
      "query-rejected",
      "no-series",
      "several-series",
      "partial-response",
    ],
    delayMs: 10 * MINUTE_MS,
  },
  contested: {
    title: "Something keeps reverting the floor",
    cleared: "The floor is being set again",
    codes: ["contested"],
  },
  failing: {
    title: "This target keeps failing",
    cleared: "This target works again",
    codes: [],
    delayMs: 10 * MINUTE_MS,
  },
};

/** These are reported once, and are never cleared. */
const ONE_TIME_ALERTS: Partial<Record<NoticeCode, { title: string; isCleared: boolean }>> = {
  "resting-raised": { title: "A hand edit raised the resting floor", isCleared: false },
  "resting-lowered": { title: "A hand edit lowered the resting floor", isCleared: true },
  "pin-expired": { title: "A pin expired", isCleared: false },
};

/** Demand that hovers at a cap would otherwise start and clear at every tick. */
const CLEAR_AFTER_MS = 15 * MINUTE_MS;
/** Runs start a few seconds late, some more than others. That must not make an alert wait for a further tick. */
const JITTER_MS = 30 * SECOND_MS;

function messageFor(name: string, { notices }: TargetResult, failures: TargetResult["notices"]): string | undefined {
  const matching = name === "failing" ? failures : notices.filter(({ code }) => CONDITIONS[name]!.codes.includes(code));
  return matching.map(({ message }) => message).join(" ") || undefined;
}

/** The alerts that start or clear with one run's result, given what was tracked before it. */
export function trackAlerts(
  before: Record<string, Tracked>,
  result: TargetResult,
  nowMs: number,
): { tracked: Record<string, Tracked>; news: Alert[] } {
  if (result.reason === "stale-tick") return { tracked: before, news: [] };
  const target = result.name;
  const failures = result.notices.filter(({ code }) => NOTICE_STATUS[code] === "failed" && code !== "contested");
  const news = result.notices.flatMap(({ code, message }): Alert[] =>
    ONE_TIME_ALERTS[code] ? [{ target, message, ...ONE_TIME_ALERTS[code] }] : [],
  );
  const tracked: Record<string, Tracked> = {};

  for (const [name, { title, cleared, delayMs = 0 }] of Object.entries(CONDITIONS)) {
    const [known, message] = [before[name], messageFor(name, result, failures)];
    if (message !== undefined) {
      const { sinceMs, isTold } = known ?? { sinceMs: nowMs, isTold: false };
      const isDue = nowMs - sinceMs >= delayMs - JITTER_MS;
      if (isDue && !isTold) news.push({ target, isCleared: false, title, message });
      tracked[name] = { sinceMs, isTold: isTold || isDue };
    } else if (known?.isTold) {
      const { absentSinceMs = nowMs } = known;
      // If the target failed before a floor was known, its other conditions are unknown.
      if (result.floor === null) tracked[name] = known;
      else if (nowMs - absentSinceMs < CLEAR_AFTER_MS - JITTER_MS) tracked[name] = { ...known, absentSinceMs };
      else news.push({ target, isCleared: true, title: cleared, message: "" });
    }
  }
  return { tracked, news };
}
