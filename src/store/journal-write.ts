import { crc32 } from "node:zlib";
import { group, sum } from "d3-array";
import { storeEntryName } from "../autoscalers/kinds.ts";
import { keyOf, mergeEntries, withoutRepeatedMessages } from "../journal/entries.ts";
import { mergeDays, newestDays } from "../journal/totals.ts";
import type { Entry, Recent, Totals } from "../journal/types.ts";
import { alignDown, HOUR_MS } from "../time.ts";
import { ENTRIES, RECENT, TOTALS } from "./journal-format.ts";
import {
  dayFile,
  editPart,
  type Files,
  type Journal,
  MAIN_FILE,
  openFile,
  readPart,
  SET_ASIDE,
} from "./journal-parts.ts";

/** Five weeks and today; thirteen months and a few days. */
const TICK_DAYS = 36;
const TOTAL_DAYS = 400;
/** The days whose totals can still change. */
const OPEN_DAYS = 3;
const ARCHIVE_EVERY_MS = 4 * HOUR_MS;
/** The last hour is never archived, so that a late second run of a tick still finds the first. */
const KEPT_RECENT_MS = HOUR_MS;
/** Limits the size of each tick's write while archiving keeps failing. */
const MAX_RECENT_ENTRIES = 3000;
/** A ConfigMap holds 1 MiB. */
const MAX_TICKS_BYTES = 1000 * 1024;

/** Continues from the stored totals, so that deleting the recent part loses no more than that part. */
async function newRecent(journal: Journal): Promise<Recent> {
  const { value } = openFile((await readPart(journal, "totals")).binary, MAIN_FILE, TOTALS);
  return { earlier: value?.earlier, days: newestDays(value?.days ?? {}, OPEN_DAYS), entries: [], uncounted: [] };
}

function withEntries(before: Files, entries: readonly Entry[]): Files {
  let files = before;
  for (const [name, added] of group(entries, ({ timeMs }) => dayFile(timeMs))) {
    const { value = [], replace } = openFile(files, name, ENTRIES);
    files = replace(withoutRepeatedMessages(mergeEntries(value, added)));
  }
  const { [SET_ASIDE]: setAside, ...days } = files;
  for (let count = TICK_DAYS; ; count--) {
    const kept = { ...newestDays(days, count), ...(setAside && { [SET_ASIDE]: setAside }) };
    if (count === 1 || sum(Object.values(kept), ({ length }) => length) <= MAX_TICKS_BYTES) return kept;
  }
}

function withTotals(files: Files, { earlier, days }: Totals): Files {
  const { value, replace } = openFile(files, MAIN_FILE, TOTALS);
  return replace({ earlier, days: newestDays(mergeDays(value?.days ?? {}, days), TOTAL_DAYS) });
}

/** Changes the recent part, if there is one. */
export function editRecent(journal: Journal, edit: (recent: Recent) => Recent): Promise<void> {
  return editPart(journal, "recent", (files) => {
    const { value, replace } = openFile(files, MAIN_FILE, RECENT);
    return value && replace(edit(value));
  });
}

/** Copies first and removes last. Each step can be repeated, so a crash or a second run loses and doubles nothing. */
async function archive(journal: Journal, recent: Recent, entries: readonly Entry[]): Promise<void> {
  await editPart(journal, "totals", (files) => withTotals(files, recent));
  await editPart(journal, "ticks", (files) => withEntries(files, entries));
  const copied = new Set(entries.map(keyOf));
  await editRecent(journal, (current) => {
    const uncopied = Object.entries(current.days).filter(([date, day]) => day.minutes !== recent.days[date]?.minutes);
    return {
      ...current,
      days: { ...Object.fromEntries(uncopied), ...newestDays(current.days, OPEN_DAYS) },
      entries: current.entries.filter((entry) => !copied.has(keyOf(entry))),
    };
  });
}

/** Each target archives at its own time of day, so that a fleet's large writes do not all fall in one tick. */
function archiveBeforeMs({ object }: Journal, nowMs: number): number {
  const offsetMs = crc32(storeEntryName("recent", object)) % ARCHIVE_EVERY_MS;
  return alignDown(nowMs - KEPT_RECENT_MS - offsetMs, ARCHIVE_EVERY_MS) + offsetMs;
}

/** One small read and one small write. Every four hours, older entries are also moved to the larger parts. */
export async function writeTick(journal: Journal, nowMs: number, add: (recent: Recent) => Recent): Promise<void> {
  let written!: Recent;
  await editPart(journal, "recent", async (files) => {
    const { value, replace } = openFile(files, MAIN_FILE, RECENT);
    written = add(value ?? (await newRecent(journal)));
    return replace({ ...written, entries: written.entries.slice(-MAX_RECENT_ENTRIES) });
  });
  const beforeMs = archiveBeforeMs(journal, nowMs);
  const old = written.entries.filter(({ timeMs }) => timeMs < beforeMs);
  if (old.length > 0) await archive(journal, written, old);
}
