import { sum } from "d3-array";
import type { TargetResult } from "../floor/result.ts";
import { countedFloor, holdingOf } from "../pool/holding.ts";
import type { Granted, Supply } from "../pool/types.ts";
import { allocate } from "./allocate.ts";
import { eachTarget } from "./each-target.ts";

type Job = (member: Granted) => Promise<TargetResult>;

function isRaise({ observation, grant }: Granted): boolean {
  return (grant.pool?.grantedReplicas ?? 0) > (observation.autoscaler.value ?? 0);
}

function eachMember(members: readonly Granted[], job: Job): Promise<TargetResult[]> {
  return eachTarget(
    members.map((member) => ({ ...member, name: member.observation.target.name })),
    job,
  );
}

/** The GPUs that a member has after its patch, and whether that is more than it was granted. */
function keptBy({ observation, grant }: Granted, { applied }: TargetResult): { gpus: number; isTooHigh: boolean } {
  const { target, autoscaler, workload } = observation;
  const { gpusPerReplica = 0, grantedReplicas = 0 } = grant.pool ?? {};
  const { held = 0, surge = 0 } = workload ? holdingOf(workload) : {};
  // The floor of a blocked member starts no pod.
  const floor = autoscaler.blocked ? 0 : countedFloor(target, applied ?? autoscaler.value ?? 0, held);
  return { gpus: gpusPerReplica * (Math.max(floor, grantedReplicas) + surge), isTooHigh: floor > grantedReplicas };
}

/**
 * Lowers floors before it raises any, so that the floors fit in the pool even if the run stops half way. If a floor
 * could not be lowered, the raises are worked out again without its GPUs.
 */
export async function lowerThenRaise(
  members: Granted[],
  supply: Supply | undefined,
  job: Job,
): Promise<TargetResult[]> {
  const [lowering, raising] = [members.filter((member) => !isRaise(member)), members.filter(isRaise)];
  const lowered = await eachMember(lowering, job);
  const kept = lowering.map((member, index) => keptBy(member, lowered[index]!));
  const raises =
    supply && kept.some(({ isTooHigh }) => isTooHigh)
      ? allocate(raising, { ...supply, takenGpus: supply.takenGpus + sum(kept, ({ gpus }) => gpus) })
      : raising;
  return [...lowered, ...(await eachMember(raises, job))];
}
