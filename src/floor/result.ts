import type { Origins } from "../learning/learn.ts";
import type { PoolShare } from "../pool/types.ts";
import type { Series } from "../series.ts";
import type { Target } from "../target.ts";
import { DAY_MS } from "../time.ts";
import { dayAndTime } from "../wording.ts";
import { type Claim, type Notice, type Reason, type Status, statusOf } from "./reasons.ts";

/** What a decision was based on. Rates are in requests a second. */
export interface Basis {
  /** The models that made the forecast; absent where there was none. */
  models: string[] | undefined;
  expected: number | undefined;
  upper: number | undefined;
  /** The demand expected for the time that has just ended, minus the actual demand. */
  error: number | undefined;
  capacity: number | undefined;
  coldStartSeconds: number;
  origins: Origins;
}

/** What a job did with one target. This is what `--json` and the log show. */
export interface TargetResult {
  name: string;
  status: Status;
  /** Null when the target failed before a floor was known. */
  floor: number | null;
  reason: Reason;
  message: string;
  notices: Notice[];
  /** The object's floor before and after the job. In observe mode, `applied` differs from `floor`. */
  previous?: number | undefined;
  applied?: number | undefined;
  /** The user's own value, to which `restore` returns. */
  userValue?: number | undefined;
  /** What each rule asked for, including those that lost. */
  claims?: Omit<Claim, "message">[] | undefined;
  pool?: PoolShare | undefined;
  seconds?: number;
  basis?: Basis;
}

export const PLAN_HORIZON_MS = DAY_MS;

export interface PlannedTick {
  timeMs: number;
  /** Absent where there is no forecast. */
  expectedRps?: number | undefined;
  upperRps?: number | undefined;
  floor: number;
  reason: Reason;
  /** Present when a cap keeps the floor below what is wanted. */
  cap?: Notice | undefined;
  pool?: PoolShare | undefined;
}

export interface Plan extends TargetResult {
  target: Target;
  timeline: PlannedTick[];
  basis: Basis;
  history: Series | undefined;
}

export function withNotices<Result extends TargetResult>(result: Result, more: Notice[]): Result {
  const notices = [...result.notices, ...more];
  return { ...result, notices, status: statusOf(notices) };
}

/** The first time in a plan at which a cap limits the floor. */
export function firstCap(timeline: readonly PlannedTick[], { timezone }: Target): Notice | undefined {
  const { cap, timeMs = 0 } = timeline.find((tick) => tick.cap) ?? {};
  return cap && { code: cap.code, message: `At ${dayAndTime(timeMs, timezone)}: ${cap.message}` };
}
