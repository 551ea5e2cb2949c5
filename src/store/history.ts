import { hasCode, messageOf } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { ObjectReference } from "../target.ts";
import { HOUR_MS, isoTime } from "../time.ts";
import type { Shelf, Shelves } from "./store.ts";
import { packHistory, STORE_VERSION, type StoredHistory, unpackHistory } from "./history-format.ts";

export interface Store {
  /** Also that of another source, whose pod starts still hold. */
  history?: StoredHistory | undefined;
  notices: Notice[];
  /** Writes at most hourly. Never fails: the floor does not depend on it. */
  save(history: StoredHistory, nowMs: number): Promise<Notice[]>;
}

const CURRENT = "history.json.gz";
const SET_ASIDE = "set-aside.json.gz";
// Leaves room under a ConfigMap's 1 MiB for the current history, which stays below 500 KiB.
const MAX_SET_ASIDE_BYTES = 500 * 1024;

export function storeName({ kind, namespace, name }: ObjectReference): string {
  return `forewarm.${kind === "ScaledObject" ? "scaledobject" : "hpa"}.${namespace}.${name}`;
}

function unavailable(cause: string): Notice[] {
  const message = `${cause} Until then, history is read whole at each tick, and nothing learned is kept.`;
  return [{ code: "store-unavailable", message }];
}

function unusable(notices: Notice[]): Store {
  return { notices, save: async () => [] };
}

function fromShelf(shelf: Shelf, source: string): Store {
  const { [CURRENT]: packed, [SET_ASIDE]: earlier } = shelf.binary;
  const current = packed && unpackHistory(packed);
  const isDisplaced = packed !== undefined && current?.source !== source;
  // A query that was changed by mistake, and changed back, finds its history again.
  const recovered = isDisplaced && earlier ? unpackHistory(earlier) : undefined;
  const setAside = isDisplaced && packed.length <= MAX_SET_ASIDE_BYTES ? packed : earlier;
  const damage = `The history in ${shelf.place} is damaged. It is set aside and rebuilt from Prometheus.`;
  return {
    history: recovered?.source === source ? recovered : current,
    notices: packed && !current ? [{ code: "store-damaged", message: damage }] : [],
    async save(history, nowMs) {
      if (current && Math.abs(nowMs - Date.parse(shelf.text.savedAt ?? "")) < HOUR_MS) return [];
      const text = { version: String(STORE_VERSION), savedAt: isoTime(nowMs) };
      try {
        await shelf.replace({
          text,
          binary: { [CURRENT]: packHistory(history), ...(setAside && { [SET_ASIDE]: setAside }) },
        });
        return [];
      } catch (error) {
        return hasCode(error, "conflict") ? [] : unavailable(messageOf(error));
      }
    },
  };
}

export async function openStore(
  shelves: Shelves | undefined,
  object: ObjectReference | undefined,
  source: string,
): Promise<Store> {
  if (!shelves || !object) return unusable([]);
  try {
    const shelf = await shelves(storeName(object));
    if (!(Number(shelf.text.version) > STORE_VERSION)) return fromShelf(shelf, source);
    return unusable(unavailable(`A newer Forewarm wrote ${shelf.place}, so it is left alone. Upgrade this one.`));
  } catch (error) {
    return unusable(hasCode(error, "no-cluster") ? [] : unavailable(messageOf(error)));
  }
}
