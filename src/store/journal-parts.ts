import pRetry from "p-retry";
import { storeEntryName } from "../autoscalers/kinds.ts";
import { hasCode, TargetError } from "../errors.ts";
import { objectOf, type ObjectReference, type TargetConfig } from "../target.ts";
import { isoTime } from "../time.ts";
import { type Format, JOURNAL_VERSION } from "./journal-format.ts";
import type { Store, StoreEntry } from "./store.ts";

/** The journal of one target is three store entries, each of which holds gzipped files. */
export type Part = "recent" | "ticks" | "totals";
export type Files = Record<string, Buffer>;

export interface Journal {
  store: Store;
  object: ObjectReference;
}

/** The one file of the parts `recent` and `totals`. The part `ticks` has a file for each UTC day. */
export const MAIN_FILE = "journal.json.gz";
export const SET_ASIDE = "set-aside.json.gz";

export function dayFile(timeMs: number): string {
  return `${isoTime(timeMs).slice(0, "yyyy-mm-dd".length)}.json.gz`;
}

export function journalOf(store: Store, config: TargetConfig): Journal {
  if (config.error && !config.object) throw new TargetError(config.error.code, config.error.message);
  return { store, object: objectOf(config) };
}

export async function readPart({ store, object }: Journal, part: Part): Promise<StoreEntry> {
  const entry = await store.read(storeEntryName(part, object));
  if (!(Number(entry.text.version) > JOURNAL_VERSION)) return entry;
  throw new TargetError("journal-unavailable", `A newer Forewarm wrote ${entry.place}. Upgrade this one.`);
}

/** Writes what `edit` returns, unless that is undefined. If someone else wrote first, `edit` is called again. */
export function editPart(
  journal: Journal,
  part: Part,
  edit: (files: Files) => Files | undefined | Promise<Files | undefined>,
): Promise<void> {
  const attempt = async (): Promise<void> => {
    const entry = await readPart(journal, part);
    const binary = await edit(entry.binary);
    if (binary) await journal.store.write(entry, { text: { version: String(JOURNAL_VERSION) }, binary });
  };
  const shouldRetry = ({ error }: { error: Error }): boolean => hasCode(error, "conflict");
  return pRetry(attempt, { retries: 6, minTimeout: 10, randomize: true, shouldRetry });
}

/** Opens a file in order to rewrite it. A damaged file counts as absent, and is kept under another name. */
export function openFile<Value>(
  files: Files,
  name: string,
  format: Format<Value>,
): { value: Value | undefined; replace: (value: Value) => Files } {
  const packed = files[name];
  const value = packed && format.unpack(packed);
  const setAside = packed && !value && { [SET_ASIDE]: packed };
  return { value, replace: (next) => ({ ...files, ...setAside, [name]: format.pack(next) }) };
}
