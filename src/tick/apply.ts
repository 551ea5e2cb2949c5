import { hasCode, messageOf } from "../errors.ts";
import type { Decision } from "./decide.ts";
import { userValueOf } from "../floor/ownership.ts";
import { type Notice, type NoticeCode, statusOf } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import type { Cluster, FloorEvent, LiveScaler } from "../floor/autoscaler.ts";
import type { ObjectReference } from "../target.ts";

export interface Application {
  cluster: Cluster;
  name: string;
  object: ObjectReference;
  nowMs: number;
  /** Asked again with a fresh reading whenever the object has changed under us. */
  decide: (scaler: LiveScaler) => Decision | Promise<Decision>;
}

// The HPA controller's own status updates cause conflicts, so a few are routine.
const MAX_ATTEMPTS = 6;
const ANNOUNCED: readonly NoticeCode[] = ["resting-raised", "reverted", "contested", "pin-expired"];
const RELEASED = { reason: "restored", message: "The target is only observed, so Forewarm lets go of its floor." };

function eventsFor(
  { change, floor, reason, message, notices }: Decision,
  previous: number,
  timeMs: number,
): FloorEvent[] {
  if (!change) return [];
  const events = notices
    .filter(({ code }) => ANNOUNCED.includes(code))
    .map((notice) => ({
      reason: notice.code,
      message: notice.message,
      warning: notice.code !== "pin-expired",
      timeMs,
    }));
  const applied = change.value ?? 0;
  if (applied === previous) return events;
  const why = reason === "restored" || (change.record && applied === floor) ? { reason, message } : RELEASED;
  return [...events, { ...why, message: `Floor ${previous} -> ${applied}. ${why.message}`, warning: false, timeMs }];
}

/** The floor is already right, so a failure here is told but fails nothing. */
async function bookkeeping(...steps: (() => Promise<unknown>)[]): Promise<Notice[]> {
  const notices: Notice[] = [];
  for (const step of steps) {
    await step().catch((error: unknown) => notices.push({ code: "bookkeeping-failed", message: messageOf(error) }));
  }
  return notices;
}

/** Decides, patches under a version check, gives up field ownership and tells. Every write goes through here. */
export async function applyDecision(application: Application, known?: LiveScaler, attempt = 1): Promise<TargetResult> {
  const { cluster, name, object, nowMs } = application;
  const scaler = known ?? (await cluster.read(object));
  const decision = await application.decide(scaler);
  const { floor, reason, message, change } = decision;
  try {
    if (change) await scaler.write(change);
  } catch (error) {
    if (!hasCode(error, "conflict") || attempt === MAX_ATTEMPTS) throw error;
    return applyDecision(application, undefined, attempt + 1);
  }

  const previous = scaler.value ?? 0;
  const announcements = eventsFor(decision, previous, nowMs).map((event) => () => scaler.announce(event));
  const notices = [...decision.notices, ...(await bookkeeping(() => scaler.disown(), ...announcements))];
  const applied = change ? (change.value ?? 0) : previous;
  return {
    name,
    status: statusOf(notices),
    floor,
    previous,
    applied,
    userValue: userValueOf(scaler) ?? 0,
    reason,
    message,
    notices,
  };
}
