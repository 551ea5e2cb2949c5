import { NOTICE_STATUS, type NoticeCode } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import { MINUTE_MS } from "../time.ts";

export interface Alert {
  target: string;
  isCleared: boolean;
  title: string;
  message: string;
}

/** A condition that holds, or held until `absentSinceMs`. */
export interface Tracked {
  sinceMs: number;
  isTold: boolean;
  absentSinceMs?: number | undefined;
}

interface Condition {
  title: string;
  cleared: string;
  codes: NoticeCode[];
  /** How long it must last before it is told, so that a blip wakes nobody. */
  patienceMs?: number;
}

const CONDITIONS: Record<string, Condition> = {
  capped: {
    title: "The forecast peak exceeds the cap",
    cleared: "The forecast is within the cap again",
    codes: ["capped-by-max-floor", "capped-by-maximum"],
  },
  unproven: {
    title: "The forecast exceeds what the fleet has run",
    cleared: "The forecast is within what the fleet has run again",
    codes: ["capped-by-experience"],
    // A young fleet sets a small record every few hours, and learns from it within the next.
    patienceMs: 90 * MINUTE_MS,
  },
  warmUp: {
    title: "Warm-up replicas are not coming",
    cleared: "Warm-up replicas are no longer missing",
    codes: ["no-gpu", "not-ready"],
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
    patienceMs: 10 * MINUTE_MS,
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
    patienceMs: 10 * MINUTE_MS,
  },
};

/** These happen at one tick and have no end. */
const HAPPENINGS: Partial<Record<NoticeCode, { title: string; isCleared: boolean }>> = {
  "resting-raised": { title: "A hand edit raised the resting floor", isCleared: false },
  "resting-lowered": { title: "A hand edit lowered the resting floor", isCleared: true },
  "pin-expired": { title: "A pin expired", isCleared: false },
};

/** Demand that hovers at a cap would otherwise start and clear at every tick. */
const CLEAR_AFTER_MS = 15 * MINUTE_MS;

function messageFor(name: string, { notices }: TargetResult, failures: TargetResult["notices"]): string | undefined {
  const matching = name === "failing" ? failures : notices.filter(({ code }) => CONDITIONS[name]!.codes.includes(code));
  return matching.map(({ message }) => message).join(" ") || undefined;
}

/** What to tell of one run's result, given what was tracked before it. */
export function trackAlerts(
  before: Record<string, Tracked>,
  result: TargetResult,
  nowMs: number,
): { tracked: Record<string, Tracked>; news: Alert[] } {
  if (result.reason === "stale-tick") return { tracked: before, news: [] };
  const target = result.name;
  const failures = result.notices.filter(({ code }) => NOTICE_STATUS[code] === "failed" && code !== "contested");
  const news = result.notices.flatMap(({ code, message }): Alert[] =>
    HAPPENINGS[code] ? [{ target, message, ...HAPPENINGS[code] }] : [],
  );
  const tracked: Record<string, Tracked> = {};

  for (const [name, { title, cleared, patienceMs = 0 }] of Object.entries(CONDITIONS)) {
    const [known, message] = [before[name], messageFor(name, result, failures)];
    if (message !== undefined) {
      const { sinceMs, isTold } = known ?? { sinceMs: nowMs, isTold: false };
      const isDue = nowMs - sinceMs >= patienceMs;
      if (isDue && !isTold) news.push({ target, isCleared: false, title, message });
      tracked[name] = { sinceMs, isTold: isTold || isDue };
    } else if (known?.isTold) {
      const { absentSinceMs = nowMs } = known;
      // A target that failed outright says nothing of its other conditions.
      if (result.floor === null) tracked[name] = known;
      else if (nowMs - absentSinceMs < CLEAR_AFTER_MS) tracked[name] = { ...known, absentSinceMs };
      else news.push({ target, isCleared: true, title: cleared, message: "" });
    }
  }
  return { tracked, news };
}
