import type { Target } from "../target.ts";
import { counted, dateAndTime, dayAndTime } from "../wording.ts";
import type { DemandAssessment } from "./forecast-claim.ts";
import type { Ownership } from "./ownership.ts";
import type { Claim, Notice } from "./reasons.ts";
import type { Pin, Scaler } from "./autoscaler.ts";
import { calendarClaim } from "./schedules.ts";

interface Choice extends Claim {
  notices: Notice[];
}

interface Findings {
  ownership: Ownership;
  demand: DemandAssessment;
  pin: Pin | undefined;
  tickMs: number;
}

function asChoice(replicas: number, notice: Notice): Choice {
  return { replicas, reason: notice.code, message: notice.message, notices: [notice] };
}

const CAPS = {
  "capped-by-max-floor": (limit: number) => `The maxFloor setting allows only ${limit}; raise it to cover the rest.`,
  "capped-by-maximum": (limit: number) => `The object's maximum allows only ${limit}; raise it to cover the rest.`,
  "capped-by-experience": (limit: number) =>
    `Capacity is only a lower bound, so the floor stops at the ${limit} that the fleet has run; set capacity to go higher.`,
};

function capped(choice: Choice, limit: number | undefined, code: keyof typeof CAPS): Choice {
  if (limit === undefined || choice.replicas <= limit) return choice;
  return asChoice(limit, { code, message: `${choice.message} ${CAPS[code](limit)}` });
}

function cappedForecast({ maxFloor, provenReplicas }: Target, claim: Claim): Choice {
  return capped(
    capped({ ...claim, notices: [] }, provenReplicas, "capped-by-experience"),
    maxFloor,
    "capped-by-max-floor",
  );
}

/** max(resting, schedules, min(maxFloor, forecast)): the cost guard caps the forecast, never a person's value. */
function wanted(target: Target, resting: number, demand: DemandAssessment, tickMs: number): Choice {
  const floor = `resting floor of ${counted(resting, "replica")}`;
  const message =
    demand.memory.troubleSinceMs === undefined
      ? `Nothing ahead needs more than the ${floor}.`
      : `The ${floor} applies.`;
  const forecast = demand.claim && cappedForecast(target, demand.claim);
  let winner: Claim = { replicas: resting, reason: "resting", message };
  for (const claim of [calendarClaim(target, tickMs), forecast]) {
    if (claim && claim.replicas > winner.replicas) winner = claim;
  }
  const isShort = (demand.claim?.replicas ?? 0) > winner.replicas;
  return { ...winner, notices: isShort ? (forecast?.notices ?? []) : [] };
}

function pinned(target: Target, scaler: Scaler, pin: Pin): Choice {
  const replicas = Math.max(pin.replicas, scaler.lowest);
  const message = `Pinned at ${replicas} until ${dateAndTime(pin.untilMs, target.timezone)} (${target.timezone}).`;
  return { replicas, reason: "pinned", message, notices: [] };
}

function contested(target: Target, { userValue, reverts }: Ownership, untilMs: number): Choice {
  const message =
    `Something reverted the floor ${reverts} times in a row, so it is left alone until ` +
    `${dayAndTime(untilMs, target.timezone)}. Keep the minimum out of the manifest, or have the GitOps tool ignore it; ` +
    "`forewarm restore` then lets the next run try at once.";
  return asChoice(userValue ?? 0, { code: "contested", message });
}

function uncapped(target: Target, scaler: Scaler, { ownership, demand, pin, tickMs }: Findings): Choice {
  if (pin) return pinned(target, scaler, pin);
  const { contestedUntilMs, userValue } = ownership;
  if (contestedUntilMs !== undefined && !target.observe) return contested(target, ownership, contestedUntilMs);
  return wanted(target, Math.max(target.minReplicas, userValue ?? 0), demand, tickMs);
}

/** A pin comes first, then backing off from a fight, then the largest claim. Nothing passes the object's maximum. */
export function chooseFloor(target: Target, scaler: Scaler, findings: Findings): Choice {
  return capped(uncapped(target, scaler, findings), scaler.maximum, "capped-by-maximum");
}
