import type { Autoscaler, Change, FloorState } from "../floor/autoscaler.ts";
import type { Claim, Notice, Reason } from "../floor/reasons.ts";
import type { Workload } from "../floor/workload.ts";
import type { DemandForecast } from "../forecast/contract.ts";
import type { LearnedFromPods } from "../learning/learn.ts";
import type { TargetHistory } from "../sources/source.ts";
import type { LoadedHistory } from "../store/history.ts";
import type { Target } from "../target.ts";

// The values that pass between the stages of a tick, in order. Each is plain data, and is never changed.

/** Everything that was read about one target. */
export interface Observation {
  target: Target;
  nowMs: number;
  autoscaler: Autoscaler;
  /** What the autoscaler would run with no floor. It is read only while an observed target's floor is still raised. */
  replicasByMetrics?: number | undefined;
  workload?: Workload | undefined;
  pods: LearnedFromPods;
  history: TargetHistory;
  stored: LoadedHistory;
  notices: Notice[];
}

/** Prometheus could not be read, so the forecast uses stored history alone. */
export interface Outage {
  cause: Notice;
  /** The forecast for the tick before. It separates a surge from the usual fall after a peak. */
  previous: DemandForecast | undefined;
}

export type Forecast =
  /** `errorRps` is the demand that was expected for the time that has just ended, minus the demand that came. */
  | { kind: "forecast"; demand: DemandForecast; outage?: Outage | undefined; errorRps?: number | undefined }
  | { kind: "unavailable"; cause: Notice }
  | { kind: "schedules-only" }
  /** History was not read, because a pin sets the floor. */
  | { kind: "skipped" };

/** The replicas that the forecast asks for, before any cap. */
export interface Proposal {
  claim?: Claim | undefined;
  upperRps?: number | undefined;
  /** What the next tick needs if history is missing then. */
  state: Pick<FloorState, "forecastFloor" | "loadReplicas" | "troubleSinceMs" | "excessReplicas">;
  notices: Notice[];
}

/** The replicas that a target may have for its forecast. */
export interface Grant {
  claim?: Claim | undefined;
  notices: Notice[];
}

export interface Decision {
  floor: number;
  reason: Reason;
  message: string;
  notices: Notice[];
  /** What each rule asked for, including those that lost. */
  claims?: Omit<Claim, "message">[];
  /** Absent when the object already holds all of this. */
  change?: Change | undefined;
}
