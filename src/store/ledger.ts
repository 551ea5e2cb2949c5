import { isDeepStrictEqual } from "node:util";
import pRetry from "p-retry";
import { z } from "zod";
import { hasCode, TargetError } from "../errors.ts";
import type { Store } from "./store.ts";

const LEDGER_NAME = "forewarm.notifications";
const VERSION = 1;

const tracked = z.object({ sinceMs: z.number(), isTold: z.boolean(), absentSinceMs: z.number().optional() });
const ledgerSchema = z.object({
  /** By object, then by condition. */
  alerts: z.record(z.string(), z.record(z.string(), tracked)).default({}),
  /** Alerts that wait for the next message. */
  unsent: z
    .array(z.object({ target: z.string(), isCleared: z.boolean(), title: z.string(), message: z.string() }))
    .default([]),
  /** The last date that was reported, for each set of targets. */
  reports: z.record(z.string(), z.string()).default({}),
});

/** What has been told already, shared by every run and worker. */
export type Ledger = z.output<typeof ledgerSchema>;

/** A damaged ledger starts empty, which at worst repeats an alert. */
function decode(text: string | undefined): Ledger {
  try {
    return ledgerSchema.parse(JSON.parse(text ?? "{}"));
  } catch {
    return ledgerSchema.parse({});
  }
}

/** Lets `edit` change the ledger, again on a fresh copy if someone else wrote first. So only one caller wins a claim. */
export function editLedger<Outcome>(store: Store, edit: (ledger: Ledger) => Outcome): Promise<Outcome> {
  const attempt = async (): Promise<Outcome> => {
    const entry = await store.read(LEDGER_NAME);
    if (Number(entry.text.version) > VERSION) {
      throw new TargetError(
        "store-unavailable",
        `A newer Forewarm wrote ${entry.place}, so it is left alone. Upgrade this one.`,
      );
    }
    const ledger = decode(entry.text["ledger.json"]);
    const outcome = edit(ledger);
    if (!isDeepStrictEqual(ledger, decode(entry.text["ledger.json"]))) {
      await store.write(entry, {
        text: { version: String(VERSION), "ledger.json": JSON.stringify(ledger) },
        binary: {},
      });
    }
    return outcome;
  };
  return pRetry(attempt, {
    retries: 8,
    minTimeout: 20,
    randomize: true,
    shouldRetry: ({ error }) => hasCode(error, "conflict"),
  });
}
