import pRetry from "p-retry";
import { hasCode, mayHaveArrived } from "../errors.ts";
import { editLedger, type Ledger } from "../store/ledger.ts";
import type { Store } from "../store/store.ts";
import { MINUTE_MS } from "../time.ts";

/** Longer than a post with all its retries. A claim that is still open after this belongs to a run that died. */
export const CLAIM_TIMEOUT_MS = 5 * MINUTE_MS;

/**
 * Posts a message that was claimed in the ledger, then closes the claim. If Slack gives no answer, the message counts
 * as delivered, since it may have arrived. If the claim cannot be closed, it times out and the message is posted again.
 */
export async function postClaimed(
  store: Store,
  post: () => Promise<void>,
  close: (ledger: Ledger, isDelivered: boolean) => void,
): Promise<void> {
  const closeClaim = (isDelivered: boolean): Promise<void> =>
    pRetry(() => editLedger(store, (ledger) => close(ledger, isDelivered)), {
      retries: 2,
      minTimeout: 500,
      shouldRetry: ({ error }) => hasCode(error, "cluster-unavailable"),
    }).catch(() => {});
  try {
    await post();
  } catch (error) {
    await closeClaim(mayHaveArrived(error));
    throw error;
  }
  await closeClaim(true);
}
