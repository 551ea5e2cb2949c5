import { least } from "d3-array";
import type { PolicyName } from "./policies.ts";

/** A simulated set-up that the backtest may advise. */
export interface Candidate {
  policy: PolicyName;
  /** Whether it changes the HPA's threshold. */
  isRetuned: boolean;
  gpuHours: number;
  waste: number;
  late: number;
  /** The late share in each half of the replay. */
  lateByHalf: number[];
}

/** A smaller saving in GPU-hours is no reason to change today's set-up. */
const LEAST_SAVING = 0.02;
/** A smaller difference in GPU-hours counts as none. */
const SAME_COST = 0.01;
/** A smaller difference in the late share of half a replay counts as none. */
const SAME_LATENESS = 0.0001;
/** A set-up that takes more work must reduce waste by this share to be chosen. */
const EFFORT: Partial<Record<PolicyName, number>> = { "hpa-alone": 0, forewarm: 0.07 };
const EFFORT_OF_OTHER_POLICIES = 0.03;
const EFFORT_OF_RETUNING = 0.03;

/** Each half is checked too, so that a gain on a few unusual days cannot hide a loss on the others. */
export function isNoLater(candidate: Candidate, today: Candidate): boolean {
  const halves = candidate.lateByHalf.every((late, half) => late <= today.lateByHalf[half]! + SAME_LATENESS);
  return halves && candidate.late <= today.late;
}

/** The cheapest candidate with no more late requests than today, if it is clearly cheaper than the advised one. */
export function cheaperThan<Each extends Candidate>(
  advised: Candidate,
  candidates: readonly Each[],
  today: Candidate,
): Each | undefined {
  const cheaper = candidates.filter(({ gpuHours }) => (1 + SAME_COST) * gpuHours < advised.gpuHours);
  return least(
    cheaper.filter((candidate) => isNoLater(candidate, today)),
    ({ gpuHours }) => gpuHours,
  );
}

function wasteAndEffort({ policy, isRetuned, waste }: Candidate): number {
  const effort = (EFFORT[policy] ?? EFFORT_OF_OTHER_POLICIES) + (isRetuned ? EFFORT_OF_RETUNING : 0);
  return waste + effort * Math.abs(waste);
}

/**
 * Only candidates with no more late requests than today are considered; undefined if there is none. If some of them
 * are cheaper than today, each policy enters with its cheapest setting. The one with the least waste is chosen.
 */
export function choose<Each extends Candidate>(candidates: readonly Each[], today: Candidate): Each | undefined {
  const allowed = candidates.filter((candidate) => isNoLater(candidate, today));
  const cheaper = allowed.filter(({ gpuHours }) => gpuHours < (1 - LEAST_SAVING) * today.gpuHours);
  const cheapest = cheaper.filter(({ policy, gpuHours }) =>
    cheaper.every((other) => other.policy !== policy || gpuHours <= (1 + SAME_COST) * other.gpuHours),
  );
  return least(cheapest.length > 0 ? cheapest : allowed, wasteAndEffort);
}
