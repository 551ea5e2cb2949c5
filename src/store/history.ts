import { kindOf } from "../autoscalers/kinds.ts";
import { hasCode, messageOf } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { ObjectReference } from "../target.ts";
import { HOUR_MS, isoTime } from "../time.ts";
import { packHistory, STORE_VERSION, type StoredHistory, unpackHistory } from "./history-format.ts";
import type { Store, StoreEntry } from "./store.ts";

/** What the store held for one target. */
export interface LoadedHistory {
  /** It may be of another query, whose pod starts are still valid. */
  history?: StoredHistory | undefined;
  notices: Notice[];
  /** Absent if nothing may be written. */
  entry?: StoreEntry;
  /** The samples of an earlier query, or damaged data, which the next write must keep. */
  setAside?: Buffer | undefined;
  savedAtMs?: number | undefined;
}

const CURRENT = "history.json.gz";
const SET_ASIDE = "set-aside.json.gz";
// Leaves room under a ConfigMap's 1 MiB for the current history, which stays below 500 KiB.
const MAX_SET_ASIDE_BYTES = 500 * 1024;

export function storeName(object: ObjectReference): string {
  return `forewarm.${kindOf(object).setting.toLowerCase()}.${object.namespace}.${object.name}`;
}

function unavailable(cause: string): Notice[] {
  const message = `${cause} Until then, all history is read again at each tick, and learned values are not kept.`;
  return [{ code: "store-unavailable", message }];
}

function fromEntry(entry: StoreEntry, source: string): LoadedHistory {
  const { [CURRENT]: packed, [SET_ASIDE]: earlier } = entry.binary;
  const current = packed && unpackHistory(packed);
  const isDisplaced = packed !== undefined && current?.source !== source;
  // A query that was changed by mistake, and changed back, finds its history again.
  const recovered = isDisplaced && earlier ? unpackHistory(earlier) : undefined;
  const damage = `The history in ${entry.place} is damaged. It is set aside and rebuilt from Prometheus.`;
  return {
    history: recovered?.source === source ? recovered : current,
    notices: packed && !current ? [{ code: "store-damaged", message: damage }] : [],
    entry,
    setAside: isDisplaced && packed.length <= MAX_SET_ASIDE_BYTES ? packed : earlier,
    savedAtMs: current && Date.parse(entry.text.savedAt ?? ""),
  };
}

export async function loadHistory(store: Store, object: ObjectReference, source: string): Promise<LoadedHistory> {
  try {
    const entry = await store.read(storeName(object));
    if (!(Number(entry.text.version) > STORE_VERSION)) return fromEntry(entry, source);
    return { notices: unavailable(`A newer Forewarm wrote ${entry.place}, so it is not used. Upgrade this one.`) };
  } catch (error) {
    return { notices: hasCode(error, "no-cluster") ? [] : unavailable(messageOf(error)) };
  }
}

/** Writes at most once an hour. It never throws, because the floor does not depend on it. */
export async function saveHistory(
  store: Store,
  loaded: LoadedHistory,
  history: StoredHistory,
  nowMs: number,
): Promise<Notice[]> {
  const { entry, setAside, savedAtMs = NaN } = loaded;
  if (!entry || Math.abs(nowMs - savedAtMs) < HOUR_MS) return [];
  try {
    const text = { version: String(STORE_VERSION), savedAt: isoTime(nowMs) };
    await store.write(entry, {
      text,
      binary: { [CURRENT]: packHistory(history), ...(setAside && { [SET_ASIDE]: setAside }) },
    });
    return [];
  } catch (error) {
    return hasCode(error, "conflict") ? [] : unavailable(messageOf(error));
  }
}
