import type { Target } from "../target.ts";
import type { Notice, Reason, Status } from "./reasons.ts";
import type { PlannedTick } from "./timeline.ts";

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
  /** The models behind the forecast. */
  models?: string[] | undefined;
}

export interface Plan extends TargetResult {
  target: Target;
  timeline: PlannedTick[];
}
