import { trackAlerts } from "../src/alerts/track.ts";
import { mayHaveArrived } from "../src/errors.ts";
import { tickOf } from "../src/floor/decide.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { Shelves } from "../src/history/shelves.ts";
import { alertMessage } from "../src/report/slack/alert-message.ts";
import type { Slack } from "../src/slack/client.ts";
import { editLedger } from "../src/slack/ledger.ts";
import { describeObject, objectOf, type Target } from "../src/target.ts";

// The ledger must fit a ConfigMap.
const MAX_UNSENT = 1000;

/** Queues what started or cleared in a run. It comes after every patch, so it can delay or fail none. */
export async function noteAlerts(
  shelves: Shelves,
  targets: readonly Target[],
  results: readonly TargetResult[],
  nowMs: number,
): Promise<void> {
  await editLedger(shelves, (ledger) => {
    const fresh = targets.flatMap((target, index) => {
      const key = describeObject(objectOf(target));
      const { tracked, news } = trackAlerts(ledger.alerts[key] ?? {}, results[index]!, tickOf(target, nowMs));
      if (Object.keys(tracked).length > 0) ledger.alerts[key] = tracked;
      else delete ledger.alerts[key];
      return news;
    });
    ledger.unsent = [...ledger.unsent, ...fresh].slice(-MAX_UNSENT);
  });
}

/** Sends all that is queued as one message. It is claimed first, and put back only if it surely did not arrive. */
export async function postAlerts({ shelves, slack }: { shelves: Shelves; slack: Slack }): Promise<void> {
  const news = await editLedger(shelves, (ledger) => ledger.unsent.splice(0));
  if (news.length === 0) return;
  try {
    await slack.post(alertMessage(news));
  } catch (error) {
    if (!mayHaveArrived(error))
      await editLedger(shelves, (ledger) => (ledger.unsent = [...news, ...ledger.unsent].slice(-MAX_UNSENT)));
    throw error;
  }
}
