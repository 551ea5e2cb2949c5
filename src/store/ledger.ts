import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import pRetry from "p-retry";
import { z } from "zod";
import { hasCode, TargetError } from "../errors.ts";
import type { Store, StoreEntry } from "./store.ts";

const LEDGER_NAME = "forewarm.notifications";
const VERSION = 1;
/** Far more writes than others can make between one write and the check that it took effect. */
const KEPT_WRITE_IDS = 100;

const tracked = z.object({ sinceMs: z.number(), isTold: z.boolean(), absentSinceMs: z.number().optional() });
const alerts = z.array(
  z.object({ target: z.string(), isCleared: z.boolean(), title: z.string(), message: z.string() }),
);
const ledgerSchema = z.object({
  /** By object, then by condition. */
  alerts: z.record(z.string(), z.record(z.string(), tracked)).default({}),
  /** Alerts that wait for the next message. */
  unsent: alerts.default([]),
  /** Alerts that a run has claimed and is posting. `seenMs` is when another tick first saw the claim. */
  alertClaims: z.array(z.object({ id: z.string(), alerts, seenMs: z.number().optional() })).optional(),
  /** The last date that was reported, for each set of targets. */
  reports: z.record(z.string(), z.string()).default({}),
  /** For each set of targets, the claim of the run that is still posting its report. */
  reportClaims: z.record(z.string(), z.string()).optional(),
});

/** Which notifications have been sent, shared by every run and worker. */
export type Ledger = z.output<typeof ledgerSchema>;

/** A damaged ledger starts empty, which at worst repeats an alert. */
function decode(text: string | undefined): Ledger {
  try {
    return ledgerSchema.parse(JSON.parse(text ?? "{}"));
  } catch {
    return ledgerSchema.parse({});
  }
}

function writeIdsOf({ text }: StoreEntry): string[] {
  return text.writes?.split(" ") ?? [];
}

/** A write can take effect although its reply is lost, and a retry then reports a conflict. Its ID shows the truth. */
async function write(store: Store, entry: StoreEntry, ledger: Ledger): Promise<void> {
  const id = randomUUID().slice(0, 13);
  const writes = [id, ...writeIdsOf(entry)].slice(0, KEPT_WRITE_IDS).join(" ");
  const text = { version: String(VERSION), "ledger.json": JSON.stringify(ledger), writes };
  try {
    await store.write(entry, { text, binary: {} });
  } catch (error) {
    if (!hasCode(error, "conflict", "cluster-unavailable")) throw error;
    if (!writeIdsOf(await store.read(LEDGER_NAME)).includes(id)) throw error;
  }
}

/** Applies `edit` once. If someone else wrote first, it runs again on a fresh copy, so only one caller wins a claim. */
export function editLedger<Outcome>(store: Store, edit: (ledger: Ledger) => Outcome): Promise<Outcome> {
  const attempt = async (): Promise<Outcome> => {
    const entry = await store.read(LEDGER_NAME);
    if (Number(entry.text.version) > VERSION) {
      const message = `A newer Forewarm wrote ${entry.place}, so it is left alone. Upgrade this one.`;
      throw new TargetError("store-unavailable", message);
    }
    const ledger = decode(entry.text["ledger.json"]);
    const outcome = edit(ledger);
    if (!isDeepStrictEqual(ledger, decode(entry.text["ledger.json"]))) await write(store, entry, ledger);
    return outcome;
  };
  return pRetry(attempt, {
    retries: 8,
    minTimeout: 20,
    randomize: true,
    shouldRetry: ({ error }) => hasCode(error, "conflict"),
  });
}
