import type { Target } from "../target.ts";
import { alignDown, HOUR_MS, isoTime } from "../time.ts";
import { chooseFloor } from "../floor/choose.ts";
import { assessDemand, type DemandAssessment, type Outlook } from "../floor/forecast-claim.ts";
import { type Ownership, readOwnership } from "../floor/ownership.ts";
import type { Notice, Reason } from "../floor/reasons.ts";
import { wouldCut } from "../floor/restore.ts";
import type { Change, FloorRecord, FloorValue, Scaler } from "../floor/autoscaler.ts";

export interface Situation {
  target: Target;
  scaler: Scaler;
  outlook: Outlook;
  nowMs: number;
  /** What came up while reading history. */
  notices?: Notice[];
  /** What the autoscaler would run by itself. Given only while an observed target still has our floor. */
  replicasByMetrics?: number | undefined;
}

export interface Decision {
  floor: number;
  reason: Reason;
  message: string;
  notices: Notice[];
  /** Absent when the object already holds all of this. */
  change?: Change | undefined;
}

/** No run is this late, and no sane clock this far off. */
const LONGEST_DELAY_MS = 2 * HOUR_MS;

export function tickOf(target: Target, nowMs: number): number {
  return alignDown(nowMs, target.intervalMs);
}

function tooLate(floor: number, recordedMs: number, tickMs: number): Decision {
  const message = `The object records the tick of ${isoTime(recordedMs)}, later than this one, so nothing was changed.`;
  if (recordedMs - tickMs <= LONGEST_DELAY_MS) return { floor, reason: "stale-tick", message, notices: [] };
  const notice: Notice = {
    code: "future-tick",
    message: `${message} A clock is wrong: mend it, and run \`forewarm restore\` if the recorded tick is in the future.`,
  };
  return { floor, reason: notice.code, message: notice.message, notices: [notice] };
}

function sameButForTick(first: FloorRecord | undefined, second: FloorRecord | undefined): boolean {
  if (!first || !second) return first === second;
  const keys = Object.keys({ ...first, ...second }) as (keyof FloorRecord)[];
  return keys.every((key) => key === "tickMs" || first[key] === second[key]);
}

function stateFor(floor: number, ownership: Ownership, demand: DemandAssessment, tickMs: number): FloorRecord {
  const { userValue, reverts, contestedUntilMs } = ownership;
  const isOurs = floor !== (userValue ?? 0);
  const { forecastFloor, loadReplicas, troubleSinceMs, excessReplicas } = demand.memory;
  return {
    userValue,
    written: isOurs ? floor : userValue,
    tickMs,
    forecastFloor,
    loadReplicas: isOurs ? loadReplicas : undefined,
    troubleSinceMs,
    excessReplicas,
    reverts,
    raisedAtMs: isOurs && reverts > 0 ? (ownership.raisedAtMs ?? tickMs) : undefined,
    contestedUntilMs,
  };
}

function changeFor(
  scaler: Scaler,
  userValue: FloorValue,
  record: FloorRecord | undefined,
  dropPin: boolean,
): Change | undefined {
  const value = record ? record.written : userValue;
  if (dropPin) return { value, record, pin: null };
  return value === scaler.value && sameButForTick(scaler.record, record) ? undefined : { value, record };
}

/** The part of our floor that an observed target cannot do without yet. It only ever falls, and not for lack of history. */
function stillNeeded(
  { scaler, replicasByMetrics = Infinity }: Situation,
  { memory: { loadReplicas = 0 } }: DemandAssessment,
  notices: Notice[],
): number | undefined {
  if (!wouldCut(scaler, loadReplicas, replicasByMetrics)) return undefined;
  const replicas = Math.min(loadReplicas, scaler.value ?? 0);
  const message = `Only Forewarm's floor holds ${replicas} replicas that the load needs, so it is let down as the load falls. \`forewarm restore --force\` releases it now.`;
  notices.push({ code: "release-waiting", message });
  return replicas;
}

/** The one decision behind `run`, `plan`, `pin`, `demo` and `backtest`. */
export function decide(situation: Situation): Decision {
  const { target, scaler, outlook, nowMs, notices: found = [] } = situation;
  const tickMs = tickOf(target, nowMs);
  const { record, blocked } = scaler;
  if (record && record.tickMs > tickMs) return tooLate(scaler.value ?? 0, record.tickMs, tickMs);

  const ownership = readOwnership(scaler, tickMs);
  const demand = assessDemand(target, outlook, record, tickMs);
  const pin = scaler.pin && scaler.pin.untilMs > nowMs ? scaler.pin : undefined;
  const choice = chooseFloor(target, scaler, { ownership, demand, pin, tickMs });

  const hasExpired = scaler.pin !== pin;
  const notices = [...scaler.notices, ...found, ...ownership.notices, ...demand.notices, ...choice.notices];
  if (hasExpired)
    notices.push({
      code: "pin-expired",
      message: "The pin has expired, so the usual floor applies. Pin again if it is still needed.",
    });

  // Observing keeps no record, which releases our floor once. A pin is a person's order and holds even then.
  const applied = target.observe && !pin ? stillNeeded(situation, demand, notices) : choice.replicas;
  const next = applied === undefined ? undefined : stateFor(applied, ownership, demand, tickMs);
  const change = changeFor(scaler, ownership.userValue, next, hasExpired);
  const { replicas: floor, reason, message } = choice;
  // The floor of a blocked target is still kept up, so that it is right the moment the block is lifted.
  if (blocked) return { floor, reason: blocked.code, message: blocked.message, notices: [blocked, ...notices], change };
  return { floor, reason, message, notices, change };
}
