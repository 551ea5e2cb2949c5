import type { Target } from "../target.ts";
import { counted, dateAndTime, dayAndTime } from "../wording.ts";
import type { Autoscaler, Pin } from "./autoscaler.ts";
import { type Ownership, restingFloor } from "./ownership.ts";
import type { Claim, Notice } from "./reasons.ts";

interface Choice extends Claim {
  notices: Notice[];
}

export interface Claims {
  ownership: Ownership;
  forecast: Claim | undefined;
  calendar: Claim | undefined;
  hasHistory: boolean;
  pin: Pin | undefined;
}

function asChoice(replicas: number, notice: Notice): Choice {
  return { replicas, reason: notice.code, message: notice.message, notices: [notice] };
}

const CAPS = {
  "capped-by-max-floor": (limit: number) => `The maxFloor setting allows only ${limit}; raise it to cover the rest.`,
  "capped-by-maximum": (limit: number) => `The object's maximum allows only ${limit}; raise it to cover the rest.`,
  "capped-by-experience": (limit: number) =>
    `Capacity is only a lower bound, so the floor stops at ${limit}, the most that this target has run. Set capacity to go higher.`,
};

function capped(choice: Choice, limit: number | undefined, code: keyof typeof CAPS): Choice {
  if (limit === undefined || choice.replicas <= limit) return choice;
  return asChoice(limit, { code, message: `${choice.message} ${CAPS[code](limit)}` });
}

/** These caps limit the forecast, and never a value that a person set. */
function cappedForecast({ maxFloor, provenReplicas }: Target, claim: Claim): Choice {
  const proven = capped({ ...claim, notices: [] }, provenReplicas, "capped-by-experience");
  return capped(proven, maxFloor, "capped-by-max-floor");
}

function largestClaim(target: Target, resting: number, { forecast, calendar, hasHistory }: Claims): Choice {
  const floor = `resting floor of ${counted(resting, "replica")}`;
  const message = hasHistory && forecast ? `The ${floor} is enough.` : `The ${floor} applies.`;
  const allowed = forecast && cappedForecast(target, forecast);
  let winner: Claim = { replicas: resting, reason: "resting", message };
  for (const claim of [calendar, allowed]) {
    if (claim && claim.replicas > winner.replicas) winner = claim;
  }
  const isShort = (forecast?.replicas ?? 0) > winner.replicas;
  return { ...winner, notices: isShort ? (allowed?.notices ?? []) : [] };
}

function pinned(target: Target, { lowest }: Autoscaler, pin: Pin): Choice {
  const replicas = Math.max(pin.replicas, lowest);
  const message = `Pinned at ${replicas}${pin.by ? ` by ${pin.by}` : ""} until ${dateAndTime(pin.untilMs, target.timezone)} (${target.timezone}).${pin.reason ? ` Reason: "${pin.reason}".` : ""}`;
  return { replicas, reason: "pinned", message, notices: [] };
}

function contested(target: Target, { userValue, reverts }: Ownership, untilMs: number): Choice {
  const message =
    `Something reverted the floor ${reverts} times in a row, so Forewarm does not change it until ` +
    `${dayAndTime(untilMs, target.timezone)}. Remove the minimum from the manifest, or make the GitOps tool ignore it. ` +
    "Then run `forewarm restore`, so that the next run tries again.";
  return asChoice(userValue ?? 0, { code: "contested", message });
}

function uncapped(target: Target, autoscaler: Autoscaler, claims: Claims): Choice {
  const { pin, ownership } = claims;
  if (pin) return pinned(target, autoscaler, pin);
  if (ownership.contestedUntilMs !== undefined && !target.observe)
    return contested(target, ownership, ownership.contestedUntilMs);
  return largestClaim(target, restingFloor(target, autoscaler), claims);
}

/** What each rule asked for, before any cap, whether or not it set the floor. */
export function allClaims(
  target: Target,
  autoscaler: Autoscaler,
  { forecast, calendar, pin }: Claims,
): Omit<Claim, "message">[] {
  const resting = { reason: "resting" as const, replicas: restingFloor(target, autoscaler) };
  return [resting, calendar, forecast, pin && pinned(target, autoscaler, pin)].flatMap((claim) =>
    claim ? [{ reason: claim.reason, replicas: claim.replicas }] : [],
  );
}

/** A pin comes first, then backing off from repeated reverts, then the largest claim. The maximum limits them all. */
export function chooseFloor(target: Target, autoscaler: Autoscaler, claims: Claims): Choice {
  const limit = Math.max(target.floorLimit ?? Infinity, claims.ownership.userValue ?? 0, autoscaler.lowest);
  const allowed = capped(uncapped(target, autoscaler, claims), limit, "capped-by-max-floor");
  return capped(allowed, autoscaler.maximum, "capped-by-maximum");
}
