import type { Origins } from "../learning/learn.ts";
import type { Series } from "../series.ts";
import type { Target } from "../target.ts";
import { type Notice, type Reason, type Status, statusOf } from "./reasons.ts";
import type { PlannedTick } from "./timeline.ts";

/** What a decision rested on. Rates are in requests a second. */
export interface Basis {
  /** The models that made the forecast; absent where there was none. */
  models: string[] | undefined;
  expected: number | undefined;
  upper: number | undefined;
  /** What was expected for the stretch that has just ended, less what came. */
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
  seconds?: number;
  basis?: Basis;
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
