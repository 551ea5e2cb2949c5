import { sort } from "d3-array";
import { kindOf } from "../autoscalers/kinds.ts";
import { hasCode, messageOf } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import { HISTORY_WINDOW_MS } from "../forecast/contract.ts";
import { overlay, STEP_MS } from "../learning/measurements.ts";
import type { ObjectReference } from "../target.ts";
import { alignDown, HOUR_MS, isoTime } from "../time.ts";
import { packHistory, STORE_VERSION, type StoredHistory, unpackHistory } from "./history-format.ts";
import type { Store, StoreEntry } from "./store.ts";

/** What the store held for one target. */
export interface LoadedHistory {
  /** It may be of another query, whose pod starts are still valid. */
  history?: StoredHistory | undefined;
  notices: Notice[];
  /** Absent if nothing may be written. */
  entry?: StoreEntry;
  /** The histories of other queries, and damaged data. The next write keeps them. */
  setAside?: Buffer[] | undefined;
  savedAtMs?: number | undefined;
}

const CURRENT = "history.gz";
const CURRENT_IN_VERSION_1 = "history.json.gz";
/** A ConfigMap holds 1 MiB. */
const MAX_BYTES = 1000 * 1024;
/** What the current history gives up for those set aside: enough for the five-minute columns of one. */
const RESERVED_BYTES = 350 * 1024;
const MAX_SET_ASIDE = 5;

export function storeName(object: ObjectReference): string {
  return `forewarm.${kindOf(object).setting.toLowerCase()}.${object.namespace}.${object.name}`;
}

function unavailable(cause: string): Notice[] {
  const message = `${cause} Until then, all history is read again at each tick, and learned values are not kept.`;
  return [{ code: "store-unavailable", message }];
}

function fromEntry(entry: StoreEntry, source: string): LoadedHistory {
  const packed = entry.binary[CURRENT] ?? entry.binary[CURRENT_IN_VERSION_1];
  const current = packed && unpackHistory(packed);
  const all = Object.values(entry.binary);
  // A query that was changed, and later changed back, finds its history again.
  const own = current?.source === source ? packed : all.find((each) => unpackHistory(each)?.source === source);
  const damage = `The history in ${entry.place} is damaged. It is set aside and rebuilt from Prometheus.`;
  return {
    history: own && own !== packed ? unpackHistory(own) : current,
    notices: packed && !current ? [{ code: "store-damaged", message: damage }] : [],
    entry,
    setAside: all.filter((each) => each !== own),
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

/** The steps of a history that a forecast could still use. */
function usableSteps({ measurements }: StoredHistory, nowMs: number): number {
  const startMs = alignDown(nowMs, STEP_MS) - HISTORY_WINDOW_MS;
  const { requests } = overlay(startMs, HISTORY_WINDOW_MS / STEP_MS, [{ ...measurements, minutes: {} }]).columns;
  return requests?.filter((rate) => !Number.isNaN(rate)).length ?? 0;
}

/** Where room is short, the longest histories come first: Prometheus is least likely to have those still. */
function packAll(history: StoredHistory, setAside: Buffer[], nowMs: number): Record<string, Buffer> {
  const opened = setAside.map((packed) => {
    const earlier = unpackHistory(packed);
    return { packed, earlier, steps: earlier ? usableSteps(earlier, nowMs) : 0 };
  });
  const others = opened.filter(({ earlier, steps }) => !earlier || steps > 0);
  const binary = { [CURRENT]: packHistory(history, MAX_BYTES - (others.length > 0 ? RESERVED_BYTES : 0)) };
  let room = MAX_BYTES - binary[CURRENT].length;
  const kept: Buffer[] = [];
  for (const { packed, earlier } of sort(others, ({ steps }) => -steps).slice(0, MAX_SET_ASIDE)) {
    const bytes = packed.length > room && earlier ? packHistory(earlier, room) : packed;
    if (bytes.length > room) continue;
    kept.push(bytes);
    room -= bytes.length;
  }
  return { ...binary, ...Object.fromEntries(kept.map((bytes, index) => [`set-aside-${index + 1}.gz`, bytes])) };
}

/** Samples can be read again, but what the cluster showed at one tick cannot. */
function hasNewsFromCluster(history: StoredHistory, stored: StoredHistory | undefined): boolean {
  const lastShortMs = (each: StoredHistory | undefined): number => each?.shortSteps?.at(-1)?.[0] ?? 0;
  return !history.hasNeighbour !== !stored?.hasNeighbour || lastShortMs(history) > lastShortMs(stored);
}

/** Usually writes once an hour. It never throws, because the floor does not depend on it. */
export async function saveHistory(
  store: Store,
  loaded: LoadedHistory,
  history: StoredHistory,
  nowMs: number,
): Promise<Notice[]> {
  const { entry, setAside = [], savedAtMs = NaN } = loaded;
  const isRecent = Math.abs(nowMs - savedAtMs) < HOUR_MS;
  // Without this, each tick for an hour would read the same weeks again.
  const hasReadFurther = (history.unreadUntilMs ?? 0) < (loaded.history?.unreadUntilMs ?? 0);
  const isOtherQuery = history.source !== loaded.history?.source;
  if (!entry || (isRecent && !hasReadFurther && !isOtherQuery && !hasNewsFromCluster(history, loaded.history)))
    return [];
  try {
    const text = { version: String(STORE_VERSION), savedAt: isoTime(nowMs) };
    await store.write(entry, { text, binary: packAll(history, setAside, nowMs) });
    return [];
  } catch (error) {
    return hasCode(error, "conflict") ? [] : unavailable(messageOf(error));
  }
}
