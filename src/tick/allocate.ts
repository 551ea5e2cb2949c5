import { sum } from "d3-array";
import type { Granted, Member, Supply } from "../pool/types.ts";
import type { Grant, Proposal } from "./types.ts";

/** A target outside any pool is granted what it proposes. */
export function grantAlone({ claim }: Proposal): Grant {
  return { claim, notices: [] };
}

/** Decides how many replicas each member may have. Without a supply, the members share nothing. */
export function allocate(members: readonly Member[], supply?: Supply): Granted[] {
  if (!supply) return members.map((member) => ({ ...member, grant: grantAlone(member.proposal) }));
  const { pool, gpus, takenGpus } = supply;
  const gpusOf = ({ observation }: Member): number => observation.target.gpusPerReplica ?? 1;
  const wantedGpus = sum(members, (member) => gpusOf(member) * (member.proposal.claim?.replicas ?? 0));
  const share = Math.min(1, Math.max(0, gpus - takenGpus) / wantedGpus);
  return members.map((member) => {
    const { claim } = member.proposal;
    const wantedReplicas = claim?.replicas ?? 0;
    const grantedReplicas = Math.floor(wantedReplicas * share) || 0;
    const shortGpus = Math.max(0, wantedGpus + takenGpus - gpus);
    const gpusPerReplica = gpusOf(member);
    const grant = {
      claim: claim && { ...claim, replicas: grantedReplicas },
      notices: [],
      pool: { name: pool.name, gpus, takenGpus, shortGpus, gpusPerReplica, wantedReplicas, grantedReplicas },
    };
    return { ...member, grant };
  });
}
