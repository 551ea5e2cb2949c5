import type { TargetConfig } from "../target.ts";
import { HOUR_MS, MINUTE_MS } from "../time.ts";
import type { Autoscaler, FloorState, FloorValue } from "./autoscaler.ts";
import type { Notice } from "./reasons.ts";

export interface Ownership extends Pick<FloorState, "userValue" | "reverts" | "raisedAtMs" | "contestedUntilMs"> {
  notices: Notice[];
}

const REVERT_LIMIT = 3;
/** GitOps tools reconcile up to an hour apart, so a raise that outlives a few ticks has not yet been left alone. */
const LEFT_ALONE_MS = 75 * MINUTE_MS;
/** After this long one raise is tried again, so that a corrected GitOps rule takes effect by itself. */
const BACK_OFF_MS = 6 * HOUR_MS;

/** A live value that is not our last write is the user's. */
export function userValueOf({ value, state }: Autoscaler): FloorValue {
  return state && value === state.written ? state.userValue : value;
}

/** The user's own minimum: the higher of the config's and the object's. */
export function restingFloor({ minReplicas }: TargetConfig, autoscaler: Autoscaler): number {
  return Math.max(minReplicas, userValueOf(autoscaler) ?? 0);
}

function edited(before: number, after: number): Notice {
  const edit = `Someone else set the floor to ${after}, so that is your own value now (it was ${before}).`;
  if (after < before)
    return { code: "resting-lowered", message: `${edit} A higher minReplicas in the config still applies.` };
  const advice = `Those replicas are paid for around the clock; if that was not meant, set it back to ${before}.`;
  return { code: "resting-raised", message: `${edit} ${advice}` };
}

function reverted(state: FloorState, tickMs: number): Ownership {
  const { userValue } = state;
  const reverts = state.reverts + 1;
  if (reverts >= REVERT_LIMIT) return { userValue, reverts, contestedUntilMs: tickMs + BACK_OFF_MS, notices: [] };
  const message =
    `Something put the floor back to ${userValue ?? 0} (${reverts} of ${REVERT_LIMIT} times before Forewarm backs off). ` +
    "Keep the minimum out of the manifest that deploys this object.";
  return { userValue, reverts, notices: [{ code: "reverted", message }] };
}

/** Whose value is on the object, and whether something keeps undoing ours. */
export function readOwnership(autoscaler: Autoscaler, tickMs: number): Ownership {
  const { state, value } = autoscaler;
  const userValue = userValueOf(autoscaler);
  const settled = { userValue, reverts: 0, notices: [] };
  if (!state) return settled;
  if (value !== state.written) {
    const [before, after] = [state.userValue ?? 0, userValue ?? 0];
    if (after !== before) return { ...settled, notices: [edited(before, after)] };
    // Writing 0 where the field was unset undoes nothing unless we had moved it.
    if ((state.written ?? 0) !== after) return { ...reverted(state, tickMs), userValue };
  }
  const { reverts, raisedAtMs, contestedUntilMs = -Infinity } = state;
  if (tickMs < contestedUntilMs) return { userValue, reverts, contestedUntilMs, notices: [] };
  if (raisedAtMs !== undefined && tickMs - raisedAtMs >= LEFT_ALONE_MS) return settled;
  return { userValue, reverts, raisedAtMs, notices: [] };
}
