import { hasCode, messageOf } from "../errors.ts";
import { type Autoscaler, type LiveAutoscaler, withReplicaCount } from "../floor/autoscaler.ts";
import { otherOwner, userValueOf } from "../floor/ownership.ts";
import { type Notice, type NoticeCode, statusOf } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import { readableObjectOf, type TargetConfig } from "../target.ts";
import type { Cluster, FloorEvent, Services } from "./services.ts";
import type { Decision, Observation } from "./types.ts";

// The HPA controller's own status updates cause conflicts, so a few of them are normal.
const MAX_ATTEMPTS = 6;
const EVENT_NOTICES: readonly NoticeCode[] = [
  "resting-raised",
  "reverted",
  "contested",
  "pin-expired",
  "state-recovered",
];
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

type DecideFor = (current: Autoscaler) => Decision | Promise<Decision>;

interface Request {
  name: string;
  nowMs: number;
  decideFor: DecideFor;
  /** A person's command does not make this install the object's owner. */
  isByHand: boolean;
}

/** The floor is already set, so a failure here is only reported. */
function bookkeeping(step: Promise<Notice[] | void>): Promise<Notice[]> {
  return step.then(
    (notices) => notices ?? [],
    (error: unknown) => [{ code: "bookkeeping-failed", message: messageOf(error) }],
  );
}

async function write(cluster: Cluster, request: Request, before: LiveAutoscaler, attempt = 1): Promise<TargetResult> {
  const { name, nowMs, decideFor, isByHand } = request;
  const { reference, metadata } = before.live;
  const decision = await decideFor(before);
  const { floor, reason, message, claims, change } = decision;
  let after = before;
  try {
    if (change) after = await cluster.write(before, change);
  } catch (error) {
    if (!hasCode(error, "conflict") || attempt === MAX_ATTEMPTS) throw error;
    return write(cluster, request, await cluster.read(reference), attempt + 1);
  }
  const previous = before.value ?? 0;
  const notices = [...decision.notices];
  if (isByHand || !otherOwner(before, nowMs))
    notices.push(...(await bookkeeping(cluster.settle(after, isByHand ? undefined : nowMs))));
  for (const event of eventsFor(decision, previous, nowMs)) {
    notices.push(...(await bookkeeping(cluster.emitEvent({ ...reference, uid: metadata.uid }, event))));
  }
  const [applied, userValue] = [after.value ?? 0, userValueOf(before) ?? 0];
  return { name, status: statusOf(notices), floor, previous, applied, userValue, reason, message, notices, claims };
}

/**
 * Patches the object under a version check, gives up ownership of the floor's field and emits Events.
 * After a conflict, the object is read again and `decideFor` is called again.
 */
export function apply(
  { cluster }: Services,
  { target, autoscaler, workload, nowMs }: Observation,
  decideFor: DecideFor,
): Promise<TargetResult> {
  const request = {
    name: target.name,
    nowMs,
    decideFor: (current: Autoscaler) => decideFor(withReplicaCount(current, workload)),
    isByHand: false,
  };
  return write(cluster, request, autoscaler as LiveAutoscaler);
}

/** The same for a person's command, which applies whichever install owns the object. */
export async function applyByHand(
  { cluster }: Services,
  config: TargetConfig,
  nowMs: number,
  decideFor: DecideFor,
): Promise<TargetResult> {
  const before = await cluster.read(readableObjectOf(config));
  return write(cluster, { name: config.name, nowMs, decideFor, isByHand: true }, before);
}
