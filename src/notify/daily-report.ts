import { createHash } from "node:crypto";
import { hasCode, mayHaveArrived, messageOf } from "../errors.ts";
import type { Store } from "../store/store.ts";
import type { Reported } from "../report/daily.ts";
import { reportMessage } from "../report/slack/report-message.ts";
import type { Slack } from "../slack/client.ts";
import { editLedger, type Ledger } from "../store/ledger.ts";

export interface Posting {
  /** The local date that the report is for. */
  date: string;
  force?: boolean | undefined;
}

/** Posts once a date. The claim is made first and given back only if the message surely did not arrive. */
export async function postReport(
  { store, slack }: { store: Store; slack: Slack },
  reports: readonly Reported[],
  { date, force }: Posting,
): Promise<string> {
  const key = createHash("sha256")
    .update(
      reports
        .map(({ name }) => name)
        .toSorted()
        .join(),
    )
    .digest("hex")
    .slice(0, 12);
  const claim = (ledger: Ledger): boolean => {
    const today = Object.entries(ledger.reports).filter(([, reported]) => reported >= date);
    ledger.reports = { [key]: date, ...Object.fromEntries(today) };
    return !today.some(([other]) => other === key);
  };
  let caveat = "";
  const isOurs = await editLedger(store, claim).catch((error: unknown) => {
    // Where no run can keep the ledger, a report that may double beats none. A passing fault is left to a retry.
    if (!force && !hasCode(error, "forbidden", "no-cluster", "not-found")) throw error;
    caveat = ` Another run would post it again: ${messageOf(error)}`;
    return true;
  });
  if (!isOurs && !force) return `The report for ${date} has been posted already. Add --force to post it again.`;
  try {
    await slack.post(reportMessage(reports, true), reportMessage(reports, false));
  } catch (error) {
    if (isOurs && !caveat && !mayHaveArrived(error)) await editLedger(store, (ledger) => delete ledger.reports[key]);
    throw error;
  }
  return `Posted the report for ${date} to Slack.${caveat}`;
}
