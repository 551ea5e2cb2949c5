import { describeObject } from "../autoscalers/kinds.ts";
import { mayHaveArrived } from "../errors.ts";
import type { TargetResult } from "../floor/result.ts";
import { alertMessage } from "../report/slack/alert-message.ts";
import type { Slack } from "../slack/client.ts";
import { editLedger } from "../store/ledger.ts";
import type { Store } from "../store/store.ts";
import { objectOf, type TargetConfig, tickOf } from "../target.ts";
import { trackAlerts } from "./track.ts";

// The ledger must fit a ConfigMap.
const MAX_UNSENT = 1000;

/** Queues what started or cleared in a run. It comes after every patch, so it can delay or fail none. */
export async function noteAlerts(
  store: Store,
  targets: readonly TargetConfig[],
  results: readonly TargetResult[],
  nowMs: number,
): Promise<void> {
  await editLedger(store, (ledger) => {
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
export async function postAlerts({ store, slack }: { store: Store; slack: Slack }): Promise<void> {
  const news = await editLedger(store, (ledger) => ledger.unsent.splice(0));
  if (news.length === 0) return;
  try {
    await slack.post(alertMessage(news));
  } catch (error) {
    if (!mayHaveArrived(error))
      await editLedger(store, (ledger) => (ledger.unsent = [...news, ...ledger.unsent].slice(-MAX_UNSENT)));
    throw error;
  }
}
