import { sum } from "d3-array";
import type { TargetResult } from "../floor/result.ts";
import { countedFloor } from "../pool/holding.ts";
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
  const kept = lowering.map(({ observation, grant }, index) => {
    const { gpusPerReplica = 0, grantedReplicas = 0 } = grant.pool ?? {};
    const floor = countedFloor(observation.target, lowered[index]!.applied ?? observation.autoscaler.value ?? 0);
    return { gpus: gpusPerReplica * Math.max(floor, grantedReplicas), isTooHigh: floor > grantedReplicas };
  });
  const raises =
    supply && kept.some(({ isTooHigh }) => isTooHigh)
      ? allocate(raising, { ...supply, takenGpus: supply.takenGpus + sum(kept, ({ gpus }) => gpus) })
      : raising;
  return [...lowered, ...(await eachMember(raises, job))];
}
