import type { Notice, Status } from "../floor/reasons.ts";
import type { TargetConfig } from "../target.ts";
import { alignDown, MINUTE_MS } from "../time.ts";
import type { Entry } from "./types.ts";

/** A change of the floor, a command, or the start or end of a failure. */
export interface FloorChange {
  timeMs: number;
  /** `other` means that someone else changed the floor, at some time after the entry before `timeMs`. */
  source: Entry["source"] | "other";
  from: number | undefined;
  to: number | undefined;
  reason: string;
}

export interface Explanation {
  name: string;
  status: Status;
  notices: Notice[];
  timezone: string;
  atMs: number;
  /** The last entry up to `atMs`. Absent if there is none in the day before. */
  entry: Entry | undefined;
  /** The last entry that set a floor. It differs from `entry` only after a failure. */
  decided: Entry | undefined;
  /** The last entry that kept its message. */
  described: Entry | undefined;
  /** Ticks were due between `entry` and `atMs`, but none was recorded. */
  hasGap: boolean;
  /** Set if the next decision found that someone else had changed the floor. */
  foundLater: { timeMs: number; floor: number } | undefined;
  before: FloorChange[];
  after: FloorChange[];
}

/** A tick can start this late without counting as missing. */
const USUAL_DELAY_MS = 5 * MINUTE_MS;
const CHANGES_SHOWN = { before: 4, after: 3 };

/** While a target is only observed, this is the floor that Forewarm would have set. */
function floorBefore({ previous, applied, floor }: Entry, last: Entry | undefined): number | undefined {
  const isOnlyReported = floor !== applied || (previous === applied && last?.floor !== last?.applied);
  return isOnlyReported ? (last?.floor ?? floor) : previous;
}

function changesIn(entries: readonly Entry[]): FloorChange[] {
  const changes: FloorChange[] = [];
  let [last, lastApplied]: [Entry | undefined, number | undefined] = [undefined, undefined];
  for (const entry of entries) {
    const { timeMs, source, previous, applied, floor, reason, notices = [] } = entry;
    if (previous !== undefined && lastApplied !== undefined && previous !== lastApplied) {
      const cause = notices.find(({ code }) => code === "reverted" || code.startsWith("resting-"))?.code;
      changes.push({ timeMs, source: "other", from: lastApplied, to: previous, reason: cause ?? "edited" });
    }
    const from = floorBefore(entry, last);
    const hasFailedOrRecovered = last !== undefined && (floor === undefined) !== (last.floor === undefined);
    if (from !== floor || source !== "tick" || hasFailedOrRecovered)
      changes.push({ timeMs, source, from, to: floor, reason });
    [last, lastApplied] = [entry, applied ?? lastApplied];
  }
  return changes;
}

/** Times are compared to the minute, so the tick that ran at 03:00:04 explains the floor at 03:00. */
export function explainFloor(
  config: TargetConfig,
  entries: readonly Entry[],
  atMs: number,
): Omit<Explanation, "status" | "notices"> {
  const isPast = ({ timeMs }: { timeMs: number }): boolean => alignDown(timeMs, MINUTE_MS) <= atMs;
  const past = entries.filter(isPast);
  const [entry, decided] = [past.at(-1), past.findLast(({ applied }) => applied !== undefined)];
  const next = entries.find((later) => !isPast(later) && later.previous !== undefined);
  const isEdited = decided && next && next.previous !== decided.applied;
  const changes = changesIn(entries);
  return {
    name: config.name,
    timezone: config.timezone,
    atMs,
    entry,
    decided,
    described: past.findLast(({ message }) => message !== undefined),
    hasGap: entry !== undefined && atMs - entry.timeMs >= config.intervalMs + USUAL_DELAY_MS,
    foundLater: isEdited ? { timeMs: next.timeMs, floor: next.previous! } : undefined,
    before: changes.filter(isPast).slice(-CHANGES_SHOWN.before),
    after: changes.filter((change) => !isPast(change)).slice(0, CHANGES_SHOWN.after),
  };
}
