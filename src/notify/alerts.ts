import { trackAlerts } from "./track.ts";
import { mayHaveArrived } from "../errors.ts";
import { tickOf } from "../tick/decide.ts";
import type { TargetResult } from "../floor/result.ts";
import type { Shelves } from "../store/store.ts";
import { alertMessage } from "../report/slack/alert-message.ts";
import type { Slack } from "../slack/client.ts";
import { editLedger } from "../store/ledger.ts";
import { describeObject, objectOf, type Target } from "../target.ts";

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
