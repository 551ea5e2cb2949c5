import { randomUUID } from "node:crypto";
import { describeObject } from "../autoscalers/kinds.ts";
import type { TargetResult } from "../floor/result.ts";
import { alertMessage } from "../report/slack/alert-message.ts";
import type { Slack } from "../slack/client.ts";
import { editLedger, type Ledger } from "../store/ledger.ts";
import type { Store } from "../store/store.ts";
import type { TargetConfig } from "../target.ts";
import { CLAIM_TIMEOUT_MS, postClaimed } from "./claim.ts";
import { trackAlerts } from "./track.ts";

// The ledger must fit a ConfigMap.
const MAX_UNSENT = 1000;

function closeClaim(ledger: Ledger, id: string, isDelivered: boolean): void {
  const claim = ledger.alertClaims?.find((each) => each.id === id);
  if (!claim) return;
  ledger.alertClaims = ledger.alertClaims!.filter((each) => each !== claim);
  if (!isDelivered) ledger.unsent = [...claim.alerts, ...ledger.unsent].slice(-MAX_UNSENT);
}

const HEALTHY: Omit<TargetResult, "name"> = { status: "ok", floor: 0, reason: "unchanged", message: "", notices: [] };

/** Queues the alerts that started or cleared in a run, and those of a run that died while posting. */
export async function noteAlerts(
  store: Store,
  targets: readonly TargetConfig[],
  results: readonly TargetResult[],
  nowMs: number,
  listedWhole: readonly TargetConfig[] = [],
): Promise<void> {
  const all = [...results, ...listedWhole.map(({ name }) => ({ name, ...HEALTHY }))];
  await editLedger(store, (ledger) => {
    for (const claim of ledger.alertClaims ?? []) {
      claim.seenMs ??= nowMs;
      if (nowMs - claim.seenMs >= CLAIM_TIMEOUT_MS) closeClaim(ledger, claim.id, false);
    }
    const fresh = [...targets, ...listedWhole].flatMap((target, index) => {
      // A target with a mistake in its config may name no object.
      const key = target.object ? describeObject(target.object) : target.name;
      const { tracked, news } = trackAlerts(ledger.alerts[key] ?? {}, all[index]!, nowMs);
      if (Object.keys(tracked).length > 0) ledger.alerts[key] = tracked;
      else delete ledger.alerts[key];
      return news;
    });
    ledger.unsent = [...ledger.unsent, ...fresh].slice(-MAX_UNSENT);
  });
}

/** Posts all queued alerts as one message. They are claimed first, so that no other run posts them too. */
export async function postAlerts({ store, slack }: { store: Store; slack: Slack }): Promise<void> {
  const id = randomUUID();
  const alerts = await editLedger(store, (ledger) => {
    const claimed = ledger.unsent.splice(0);
    if (claimed.length > 0) (ledger.alertClaims ??= []).push({ id, alerts: claimed });
    return claimed;
  });
  if (alerts.length === 0) return;
  const post = (): Promise<void> => slack.post(alertMessage(alerts));
  await postClaimed(store, post, (ledger, isDelivered) => closeClaim(ledger, id, isDelivered));
}
