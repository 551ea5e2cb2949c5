import type { TargetResult } from "../floor/result.ts";
import type { Granted } from "../pool/types.ts";
import { eachTarget } from "./each-target.ts";

function isRaise({ observation, grant }: Granted): boolean {
  return (grant.pool?.grantedReplicas ?? 0) > (observation.autoscaler.value ?? 0);
}

/** Lowers floors before it raises any, so that the floors fit in the pool even if the run stops half way. */
export async function lowerThenRaise(
  members: readonly Granted[],
  job: (member: Granted) => Promise<TargetResult>,
): Promise<TargetResult[]> {
  const named = members.map((member) => ({ ...member, name: member.observation.target.name }));
  const lowered = await eachTarget(
    named.filter((member) => !isRaise(member)),
    job,
  );
  return [...lowered, ...(await eachTarget(named.filter(isRaise), job))];
}
