import { createHash, randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { hasCode, messageOf } from "../errors.ts";
import type { Store } from "../store/store.ts";
import type { Reported } from "../report/daily.ts";
import { reportMessage } from "../report/slack/report-message.ts";
import type { Slack } from "../slack/client.ts";
import { editLedger, type Ledger } from "../store/ledger.ts";
import { SECOND_MS } from "../time.ts";
import { CLAIM_TIMEOUT_MS, postClaimed } from "./claim.ts";

export interface Posting {
  /** The local date that the report is for. */
  date: string;
  force?: boolean | undefined;
  claimTimeoutMs?: number;
}

/** Installs with different targets may share a ledger, so each set of targets has its own key. */
function keyOf(reports: readonly Reported[]): string {
  const names = reports.map(({ name }) => name).toSorted();
  return createHash("sha256").update(names.join()).digest("hex").slice(0, 12);
}

/** Gives true if this run is to post the report. While another run is posting it, this one waits for the outcome. */
async function claimReport(store: Store, key: string, id: string, posting: Posting): Promise<boolean> {
  const { date, force, claimTimeoutMs = CLAIM_TIMEOUT_MS } = posting;
  const firstSeenMs = new Map<string, number>();
  const claim = (ledger: Ledger): "claimed" | "posted" | "wait" => {
    if ((ledger.reports[key] ?? "") >= date) {
      const other = ledger.reportClaims?.[key];
      if (other === undefined) return "posted";
      if (!firstSeenMs.has(other)) firstSeenMs.set(other, performance.now());
      if (!force && performance.now() - firstSeenMs.get(other)! < claimTimeoutMs) return "wait";
    }
    const current = Object.entries(ledger.reports).filter(([, reported]) => reported >= date);
    ledger.reports = { ...Object.fromEntries(current), [key]: date };
    const claims = Object.entries(ledger.reportClaims ?? {}).filter(([each]) => each in ledger.reports);
    ledger.reportClaims = { ...Object.fromEntries(claims), [key]: id };
    return "claimed";
  };
  for (;;) {
    const outcome = await editLedger(store, claim);
    if (outcome !== "wait") return outcome === "claimed";
    await delay(Math.min(SECOND_MS, claimTimeoutMs));
  }
}

/** Posts the report once for each date, and says what it did. */
export async function postReport(
  { store, slack }: { store: Store; slack: Slack },
  reports: readonly Reported[],
  posting: Posting,
): Promise<string> {
  const { date, force } = posting;
  const [key, id] = [keyOf(reports), randomUUID()];
  const post = (): Promise<void> => slack.post(reportMessage(reports, true), reportMessage(reports, false));
  const posted = `Posted the report for ${date} to Slack.`;
  let isClaimed: boolean;
  try {
    isClaimed = await claimReport(store, key, id, posting);
  } catch (error) {
    // If no run can use the ledger, a report that may be repeated is better than none. A temporary fault is retried.
    if (!force && !hasCode(error, "forbidden", "no-cluster", "not-found")) throw error;
    await post();
    return `${posted} Another run would post it again: ${messageOf(error)}`;
  }
  if (!isClaimed && !force) return `The report for ${date} has been posted already. Add --force to post it again.`;
  await postClaimed(store, post, (ledger, isDelivered) => {
    if (ledger.reportClaims?.[key] !== id) return;
    delete ledger.reportClaims[key];
    if (!isDelivered) delete ledger.reports[key];
  });
  return posted;
}
