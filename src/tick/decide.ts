import type { Autoscaler, Change, FloorState, FloorValue } from "../floor/autoscaler.ts";
import { allClaims, chooseFloor } from "../floor/choose.ts";
import { otherOwner, type Ownership, readOnlyReason, readOwnership, userValueOf } from "../floor/ownership.ts";
import type { Notice } from "../floor/reasons.ts";
import { wouldCut } from "../floor/restore.ts";
import { calendarClaim } from "../floor/schedules.ts";
import { tickOf } from "../target.ts";
import { HOUR_MS, isoTime } from "../time.ts";
import type { Decision, Grant, Observation, Proposal } from "./types.ts";

export type Situation = Pick<Observation, "target" | "autoscaler" | "nowMs" | "notices" | "replicasByMetrics">;

/** A recorded tick that is further ahead than this means a wrong clock, not a late run. */
const LONGEST_DELAY_MS = 2 * HOUR_MS;
const PIN_EXPIRED: Notice = {
  code: "pin-expired",
  message: "The pin has expired, so the usual floor applies. Pin again if it is still needed.",
};

function tooLate(floor: number, recordedMs: number, tickMs: number): Decision {
  const stale = `The object was last set at the tick of ${isoTime(recordedMs)}, which is after this one, so nothing was changed.`;
  if (recordedMs - tickMs <= LONGEST_DELAY_MS) return { floor, reason: "stale-tick", message: stale, notices: [] };
  const message = `${stale} A clock is wrong. Fix it, and run \`forewarm restore\` if that tick is in the future.`;
  return { floor, reason: "future-tick", message, notices: [{ code: "future-tick", message }] };
}

function sameExceptTick(first: FloorState | undefined, second: FloorState | undefined): boolean {
  if (!first || !second) return first === second;
  const keys = Object.keys({ ...first, ...second }) as (keyof FloorState)[];
  return keys.every((key) => key === "tickMs" || first[key] === second[key]);
}

function stateFor(situation: Situation, floor: number, ownership: Ownership, proposal: Proposal): FloorState {
  const { target, autoscaler, nowMs } = situation;
  const before = autoscaler.value ?? 0;
  const { movedAtMs, movedFrom } =
    floor === before ? (autoscaler.state ?? {}) : { movedAtMs: nowMs, movedFrom: before };
  const { userValue, reverts, contestedUntilMs } = ownership;
  const isOurs = floor !== (userValue ?? 0);
  const { forecastFloor, loadReplicas, troubleSinceMs, excessReplicas } = proposal.state;
  return {
    userValue,
    written: isOurs ? floor : userValue,
    movedAtMs,
    movedFrom,
    tickMs: tickOf(target, nowMs),
    forecastFloor,
    loadReplicas: isOurs ? loadReplicas : undefined,
    troubleSinceMs,
    excessReplicas,
    reverts,
    raisedAtMs: isOurs && reverts > 0 ? (ownership.raisedAtMs ?? nowMs) : undefined,
    contestedUntilMs,
    manifestValue: autoscaler.writers?.manifestValue,
  };
}

function changeFor(
  autoscaler: Autoscaler,
  userValue: FloorValue,
  state: FloorState | undefined,
  removePin: boolean,
): Change | undefined {
  const value = state ? state.written : userValue;
  if (removePin) return { value, state, pin: null };
  const isSame = value === autoscaler.value && sameExceptTick(autoscaler.state, state) && !autoscaler.isStateLost;
  return isSame ? undefined : { value, state };
}

/** The part of a raised floor that an observed target's load still needs. It can only fall. */
function stillNeeded(
  { autoscaler, replicasByMetrics = autoscaler.refusal ? 0 : Infinity }: Situation,
  { state: { loadReplicas = 0 } }: Proposal,
): { replicas?: number; notices: Notice[] } {
  if (!wouldCut(autoscaler, userValueOf(autoscaler) ?? 0, loadReplicas, replicasByMetrics)) return { notices: [] };
  const replicas = Math.min(loadReplicas, autoscaler.value ?? 0);
  const message = `The load needs ${replicas} replicas, and only Forewarm's floor keeps them, so the floor is lowered as the load falls. \`forewarm restore --force\` releases it now.`;
  return { replicas, notices: [{ code: "release-waiting", message }] };
}

function decideAsOwner(situation: Situation, proposal: Proposal, grant: Grant): Decision {
  const { target, autoscaler, nowMs } = situation;
  const tickMs = tickOf(target, nowMs);
  const { state, blocked } = autoscaler;
  if (state && state.tickMs > tickMs) return tooLate(autoscaler.value ?? 0, state.tickMs, tickMs);

  const ownership = readOwnership(autoscaler, nowMs);
  const pin = autoscaler.pin && autoscaler.pin.untilMs > nowMs ? autoscaler.pin : undefined;
  const hasExpired = autoscaler.pin !== pin;
  const hasHistory = proposal.state.troubleSinceMs === undefined;
  const claims = { ownership, forecast: grant.claim, calendar: calendarClaim(target, tickMs), hasHistory, pin };
  const choice = chooseFloor(target, autoscaler, claims);

  // An observed target keeps no state, which releases its floor. A pin is a person's choice, so it applies even then.
  const isReleasing = (target.observe && !pin) || autoscaler.refusal;
  const applied = isReleasing ? stillNeeded(situation, proposal) : choice;
  const next = applied.replicas === undefined ? undefined : stateFor(situation, applied.replicas, ownership, proposal);
  const notices = [
    ...(blocked ? [blocked] : []),
    ...[...new Set([autoscaler, situation, ownership, proposal, grant, choice, applied])].flatMap(
      (part) => part.notices,
    ),
    ...(hasExpired ? [PIN_EXPIRED] : []),
  ];
  // The floor of a blocked target is still updated, so that it is correct as soon as the block ends.
  const { reason, message } = blocked ? { reason: blocked.code, message: blocked.message } : choice;
  return {
    floor: choice.replicas,
    reason,
    message,
    notices,
    claims: allClaims(target, autoscaler, claims),
    change: changeFor(autoscaler, ownership.userValue, next, hasExpired),
  };
}

/** Chooses the floor, and what to write to the object. On an object that may not be raised, the floor is only reported. */
export function decide(situation: Situation, proposal: Proposal, grant: Grant): Decision {
  const { target, autoscaler, nowMs } = situation;
  const decision = decideAsOwner(situation, proposal, grant);
  const readOnly = readOnlyReason(autoscaler, nowMs);
  if (!readOnly) return decision;
  // Forewarm may still release a floor of its own, but never another install's.
  const change = otherOwner(autoscaler, nowMs) ? undefined : decision.change;
  const notices = decision.notices.filter(({ code }) => code !== "release-waiting" || change);
  if (target.observe) return { ...decision, change, notices: [{ ...readOnly, code: "read-only" }, ...notices] };
  return { ...decision, change, reason: readOnly.code, message: readOnly.message, notices: [readOnly, ...notices] };
}
