import type { TargetConfig } from "../target.ts";
import { HOUR_MS, isoTime, MINUTE_MS } from "../time.ts";
import type { Autoscaler, FloorState, FloorValue } from "./autoscaler.ts";
import type { Notice } from "./reasons.ts";

export interface Ownership extends Pick<FloorState, "userValue" | "reverts" | "raisedAtMs" | "contestedUntilMs"> {
  notices: Notice[];
}

const REVERT_LIMIT = 3;
/** A raise that lasts this long has started its replicas, so it is worth repeating however often it is reverted. */
const USEFUL_RAISE_MS = 15 * MINUTE_MS;
/** After this long one raise is tried again, so that a corrected GitOps rule takes effect by itself. */
const BACK_OFF_MS = 6 * HOUR_MS;
/** An install that has not renewed its lease for this long has been removed. It renews at least every 90 minutes. */
const LEASE_MS = 2 * HOUR_MS;

/** The live value is Forewarm's own last write, and the user has not since deployed that same value. */
function isOwnWrite({ value, state, writers }: Autoscaler): boolean {
  if (!state || value !== state.written) return false;
  const isNewInManifest = writers?.manifestValue === value && state.manifestValue !== value;
  return !writers?.isApplied && !isNewInManifest;
}

export function userValueOf(autoscaler: Autoscaler): FloorValue {
  return isOwnWrite(autoscaler) ? autoscaler.state!.userValue : autoscaler.value;
}

/** The user's own minimum: the higher of the config's and the object's. */
export function restingFloor({ minReplicas }: TargetConfig, autoscaler: Autoscaler): number {
  return Math.max(minReplicas, userValueOf(autoscaler) ?? 0);
}

/** Set while another install of Forewarm owns the object. */
export function otherOwner({ otherInstall }: Autoscaler, nowMs: number): Notice | undefined {
  if (!otherInstall || nowMs - otherInstall.renewedMs >= LEASE_MS) return undefined;
  const message = `Another install of Forewarm (${otherInstall.install}) sets this floor, so this one changes nothing. Remove the target from one of them. If the other has stopped, this one takes over at ${isoTime(otherInstall.renewedMs + LEASE_MS)}, or after \`forewarm restore\`.`;
  return { code: "owned-by-other-install", message };
}

/** Why a run must not raise this floor, if there is a reason. */
export function readOnlyReason(autoscaler: Autoscaler, nowMs: number): Notice | undefined {
  return otherOwner(autoscaler, nowMs) ?? autoscaler.refusal;
}

function edited(before: number, after: number): Notice {
  const edit = `Someone else set the floor to ${after}, so that is your own value now (it was ${before}).`;
  if (after < before)
    return { code: "resting-lowered", message: `${edit} A higher minReplicas in the config still applies.` };
  const advice = `Those replicas are paid for at all hours. If that was not intended, set it back to ${before}.`;
  return { code: "resting-raised", message: `${edit} ${advice}` };
}

function reverted({ state, writers }: Autoscaler, nowMs: number): Omit<Ownership, "userValue"> {
  const { userValue, raisedAtMs = Infinity, reverts: earlier } = state!;
  // With a long interval no tick may have seen the raise in place, but the object shows when it was reverted.
  const { changedAtMs = NaN } = writers ?? {};
  const wasUseful = changedAtMs <= nowMs && changedAtMs - raisedAtMs >= USEFUL_RAISE_MS;
  const reverts = wasUseful ? 1 : earlier + 1;
  if (reverts >= REVERT_LIMIT) return { reverts, contestedUntilMs: nowMs + BACK_OFF_MS, notices: [] };
  const message = `Something put the floor back to ${userValue ?? 0}, which may have stopped replicas. Remove the minimum from the manifest that deploys this object.`;
  return { reverts, notices: [{ code: "reverted", message }] };
}

/** Whose value is on the object, and whether something keeps reverting Forewarm's. */
export function readOwnership(autoscaler: Autoscaler, nowMs: number): Ownership {
  const { state } = autoscaler;
  const userValue = userValueOf(autoscaler);
  const settled = { userValue, reverts: 0, notices: [] };
  if (!state) return settled;
  if (!isOwnWrite(autoscaler)) {
    const [before, after] = [state.userValue ?? 0, userValue ?? 0];
    if (after !== before) return { ...settled, notices: [edited(before, after)] };
    // Writing the user's value again reverts nothing unless Forewarm had moved the floor.
    if ((state.written ?? 0) !== after) return { ...reverted(autoscaler, nowMs), userValue };
  }
  const { reverts, raisedAtMs, contestedUntilMs = -Infinity } = state;
  if (nowMs < contestedUntilMs) return { userValue, reverts, contestedUntilMs, notices: [] };
  if (raisedAtMs !== undefined && nowMs - raisedAtMs >= USEFUL_RAISE_MS) return settled;
  return { userValue, reverts, raisedAtMs, notices: [] };
}
