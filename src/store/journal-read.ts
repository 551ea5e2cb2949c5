import type { Notice } from "../floor/reasons.ts";
import { mergeEntries } from "../journal/entries.ts";
import { mergeDays } from "../journal/totals.ts";
import type { Entry, Recent, Totals } from "../journal/types.ts";
import type { TimeRange } from "../time.ts";
import { ENTRIES, type Format, RECENT, TOTALS } from "./journal-format.ts";
import { dayFile, type Journal, MAIN_FILE, readPart } from "./journal-parts.ts";
import type { StoreEntry } from "./store.ts";

export interface JournalContent extends Totals {
  entries: Entry[];
  notices: Notice[];
}

export const JOURNALS_AT_ONCE = 8;

const EMPTY: Recent = { days: {}, entries: [], uncounted: [] };

/** The daily totals if `withTotals` is set, and the entries in `range` if there is one. */
export async function readJournal(
  journal: Journal,
  { withTotals, range }: { withTotals: boolean; range?: TimeRange | undefined },
): Promise<JournalContent> {
  const notices: Notice[] = [];
  const unpack = <Value>(part: StoreEntry | undefined, name: string, format: Format<Value>): Value | undefined => {
    const packed = part?.binary[name];
    const value = packed && format.unpack(packed);
    if (packed && !value) {
      notices.push({ code: "store-damaged", message: `${name} in ${part.place} is damaged, so it is left out.` });
    }
    return value;
  };
  // The recent part is read first. What a tick moves out of it meanwhile is then found in the other parts.
  const recent = unpack(await readPart(journal, "recent"), MAIN_FILE, RECENT) ?? EMPTY;
  const [totalsPart, ticksPart] = await Promise.all([
    withTotals ? readPart(journal, "totals") : undefined,
    range && readPart(journal, "ticks"),
  ]);
  const totals = unpack(totalsPart, MAIN_FILE, TOTALS) ?? EMPTY;
  const { fromMs = 0, toMs = 0 } = range ?? {};
  const archived = Object.keys(ticksPart?.binary ?? {})
    .filter((name) => name >= dayFile(fromMs) && name <= dayFile(toMs))
    .flatMap((name) => unpack(ticksPart, name, ENTRIES) ?? []);
  return {
    earlier: recent.earlier ?? totals.earlier,
    days: mergeDays(totals.days, recent.days),
    entries: mergeEntries(archived, recent.entries).filter(({ timeMs }) => timeMs >= fromMs && timeMs < toMs),
    notices,
  };
}
