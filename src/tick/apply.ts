import { hasCode, messageOf } from "../errors.ts";
import type { Autoscaler } from "../floor/autoscaler.ts";
import { userValueOf } from "../floor/ownership.ts";
import { type Notice, type NoticeCode, statusOf } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import type { FloorEvent, Services } from "./services.ts";
import type { Decision, Observation } from "./types.ts";

// The HPA controller's own status updates cause conflicts, so a few of them are normal.
const MAX_ATTEMPTS = 6;
const EVENT_NOTICES: readonly NoticeCode[] = ["resting-raised", "reverted", "contested", "pin-expired"];
const RELEASED = { reason: "restored", message: "The target is only observed, so Forewarm releases its floor." };

function eventsFor(
  { change, floor, reason, message, notices }: Decision,
  previous: number,
  timeMs: number,
): FloorEvent[] {
  if (!change) return [];
  const events = notices
    .filter(({ code }) => EVENT_NOTICES.includes(code))
    .map((notice) => ({
      reason: notice.code,
      message: notice.message,
      warning: notice.code !== "pin-expired",
      timeMs,
    }));
  const applied = change.value ?? 0;
  if (applied === previous) return events;
  const why = reason === "restored" || (change.state && applied === floor) ? { reason, message } : RELEASED;
  return [...events, { ...why, message: `Floor ${previous} -> ${applied}. ${why.message}`, warning: false, timeMs }];
}

/** The floor is already set, so a failure here is only reported. */
async function bookkeeping(...steps: (() => Promise<unknown>)[]): Promise<Notice[]> {
  const notices: Notice[] = [];
  for (const step of steps) {
    await step().catch((error: unknown) => notices.push({ code: "bookkeeping-failed", message: messageOf(error) }));
  }
  return notices;
}

/**
 * Patches the object under a version check, removes Forewarm's managedFields entry and emits Events. Every write to an
 * autoscaler goes through here. After a conflict, the object is read again and `decideFor` is called again.
 */
export async function apply(
  services: Services,
  { target, autoscaler, nowMs }: Pick<Observation, "target" | "autoscaler" | "nowMs">,
  decideFor: (current: Autoscaler) => Decision | Promise<Decision>,
  attempt = 1,
): Promise<TargetResult> {
  const { cluster } = services;
  const decision = await decideFor(autoscaler);
  const { floor, reason, message, change } = decision;
  let live = autoscaler.live!;
  try {
    if (change) live = await cluster.write(live, change);
  } catch (error) {
    if (!hasCode(error, "conflict") || attempt === MAX_ATTEMPTS) throw error;
    return apply(services, { target, autoscaler: await cluster.read(live.reference), nowMs }, decideFor, attempt + 1);
  }
  const previous = autoscaler.value ?? 0;
  const events = eventsFor(decision, previous, nowMs).map((event) => () => cluster.emitEvent(live, event));
  const notices = [...decision.notices, ...(await bookkeeping(() => cluster.releaseFields(live), ...events))];
  const [applied, userValue] = [change ? (change.value ?? 0) : previous, userValueOf(autoscaler) ?? 0];
  return {
    name: target.name,
    status: statusOf(notices),
    floor,
    previous,
    applied,
    userValue,
    reason,
    message,
    notices,
    claims: decision.claims,
  };
}
