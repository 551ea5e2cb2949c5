import { max, mean, sum } from "d3-array";
import { simulate } from "../simulation/simulate.ts";
import type { Trial } from "../trial.ts";

interface Sized {
  gpus: number;
  late: number;
}

/** The search stops when it is within this share of the answer. */
const PRECISION = 0.02;
/** Each step removes at least this share of the sizes that are left, even if the estimate is poor. */
const LEAST_PROGRESS = 0.15;

function mostGpusInUse(members: readonly Trial[]): number {
  const { targets, poolGpus } = members[0]!.run;
  const timelines = simulate(targets, poolGpus);
  const inUse = (minute: number): number =>
    sum(timelines, ({ replicas }, index) => replicas[minute]! * targets[index]!.gpusPerReplica);
  return max(timelines[0]!.replicas, (_, minute) => inUse(minute))!;
}

/** The late share falls about exponentially with the pool's size, so this needs fewer replays than bisection. */
function nextSize(tooFew: Sized, enough: Sized, goal: number): number {
  const estimate = Math.log(tooFew.late / goal) / Math.log(tooFew.late / enough.late) || 0.5;
  const share = Math.min(1 - LEAST_PROGRESS, Math.max(LEAST_PROGRESS, estimate));
  const gpus = Math.round(tooFew.gpus + share * (enough.gpus - tooFew.gpus));
  return Math.min(enough.gpus - 1, Math.max(tooFew.gpus + 1, gpus));
}

/**
 * Searches for the smallest pool whose late share is at most `goal`, and gives the trial that showed it. Undefined if
 * `start`, the trial of today's size, misses the goal.
 */
export function smallestPool<Result extends Sized & { members: Trial[] }>(
  start: Result,
  goal: number,
  takenGpus: number,
  trySize: (gpus: number) => Result,
): Result | undefined {
  if (start.late > goal) return undefined;
  const meanGpus = sum(
    start.members,
    ({ simulated }) => simulated.gpusPerReplica * (mean(simulated.traffic.demand) ?? 0),
  );
  // A pool that is smaller than the mean demand to be served on time cannot reach the goal.
  let tooFew: Sized = { gpus: takenGpus + Math.max(0, Math.ceil(meanGpus * (1 - goal)) - 1), late: 1 };
  let enough = start;
  // A pool that is much too large is cut to what was used in one step.
  const used = takenGpus + Math.ceil(mostGpusInUse(start.members));
  while (enough.gpus - tooFew.gpus >= Math.max(2, PRECISION * enough.gpus)) {
    const trial = trySize(Math.min(nextSize(tooFew, enough, goal), used > tooFew.gpus ? used : Infinity));
    if (trial.late <= goal) enough = trial;
    else tooFew = trial;
  }
  return enough;
}
