import { sum } from "d3-array";
import type { Autoscaler } from "../floor/autoscaler.ts";
import { readOnlyReason } from "../floor/ownership.ts";
import type { Claim, Notice } from "../floor/reasons.ts";
import { grantOf } from "../pool/grant.ts";
import type { Request } from "../pool/request.ts";
import { type Budget, shareOut } from "../pool/share.ts";
import { givesWay, shortNotice } from "../pool/shortage.ts";
import type { Granted, Member, PoolShare, Supply } from "../pool/types.ts";
import { coveredRange, tickOf } from "../target.ts";
import type { Situation } from "./decide.ts";
import { asItStands, requestsOf } from "./pool-request.ts";
import type { Grant, Proposal } from "./types.ts";

const NO_GPU_COUNT: Notice = {
  code: "pool-unknown",
  message:
    "This target is in a pool, but the number of GPUs in one of its replicas is unknown, so its forecast raises no floor. Set gpusPerReplica.",
};

const NOT_SHARED_YET: Notice = {
  code: "capped-by-pool",
  message: "The target is in a pool, so its forecast raises the floor only at the next tick.",
};

function withoutRaise(claim: Claim | undefined, { value }: Autoscaler, { code, message }: Notice): Claim | undefined {
  return claim && claim.replicas > (value ?? 0) ? { replicas: value ?? 0, reason: code, message } : claim;
}

/** For a command that changes one target between ticks. It cannot see the rest of a pool, so it takes no GPUs from one. */
export function grantAlone({ claim }: Proposal, { target, autoscaler }: Situation): Grant {
  return { claim: target.pool ? withoutRaise(claim, autoscaler, NOT_SHARED_YET) : claim, notices: [] };
}

function gpusOf(requests: readonly Request[], replicasOf: (request: Request) => number): number {
  return sum(requests, (request) => request.gpusPerReplica * replicasOf(request));
}

/** Forewarm only reports the floor of such a member. */
function isOnlyObserved({ observation: { target, autoscaler, nowMs } }: Member): boolean {
  return (target.observe && !autoscaler.pin) || readOnlyReason(autoscaler, nowMs) !== undefined;
}

/** A pod that is needed, and finds no node or is refused, shows that the pool has fewer usable GPUs than its size says. */
function hasStuckPod(
  { observation: { workload, pods, nowMs } }: Member,
  { held, wanted, base, asked, surge }: Request,
): boolean {
  const isStuck = workload?.replicas.some(
    ({ unschedulable, createdMs }) => unschedulable !== undefined && nowMs - createdMs > pods.nodeWaitMs,
  );
  return (
    (isStuck === true || workload?.quotaRefusal !== undefined) && (surge > 0 || held < Math.max(wanted, base, asked))
  );
}

function budgetOf({ pool, gpus, takenGpus, unknown }: Supply, requests: Request[], isStuck: boolean): Budget {
  // What the members have already is safe to share out, however large the pool is.
  const free = unknown ? gpusOf(requests, ({ committed }) => committed) : Math.max(0, gpus - takenGpus);
  const usable = isStuck ? gpusOf(requests, ({ held, draining }) => held + draining) : free;
  const warmGpus = Math.max(0, Math.min(free, usable) - gpusOf(requests, ({ surge }) => surge));
  return { gpus: free, warmGpus: pool.spare === "warm" ? warmGpus : 0 };
}

function withShortage(granted: (Granted & { grant: { pool: PoolShare } })[]): Granted[] {
  const short = granted.filter(({ grant }) => givesWay(grant.pool));
  const names = short.map(({ observation }) => observation.target.name);
  return granted.map((member) => {
    const { observation, grant } = member;
    if (grant.pool.shortGpus === 0 || (short.length > 0 && !short.includes(member))) return member;
    const { target, nowMs } = observation;
    const notice = shortNotice(grant.pool, names, coveredRange(target, tickOf(target, nowMs)).toMs, target.timezone);
    return { ...member, grant: { ...grant, notices: [notice, ...grant.notices] } };
  });
}

function sharePool(members: readonly Member[], supply: Supply): Granted[] {
  const { pool, takenGpus, unknown } = supply;
  const ideal = requestsOf(members);
  // A pool that is only observed reports what Forewarm would do with it.
  const isTrial = members.every(isOnlyObserved);
  const requests = members.map((member, index) => {
    const request = ideal[index]!;
    if (member.observation.autoscaler.blocked) return asItStands(request, request.held, request.held);
    return isOnlyObserved(member) && !isTrial ? asItStands(request, request.committed, 0) : request;
  });
  const isStuck = members.some((member, index) => hasStuckPod(member, requests[index]!));
  const budget = budgetOf(supply, requests, isStuck);
  const shares = shareOut(requests, budget);
  // An observed member reports the floor that it would get if Forewarm set every floor of the pool.
  const idealShares = members.some(isOnlyObserved) ? shareOut(ideal, budget) : shares;
  const gpus = unknown ? budget.gpus + takenGpus : supply.gpus;
  const neededGpus = gpusOf(requests, ({ base, fixed, expected }) => Math.max(base, fixed, expected));
  const shortGpus = unknown ? 0 : Math.max(0, neededGpus + takenGpus - gpus);
  const granted = members.map((member, index) => {
    const { gpusPerReplica, base, expected } = requests[index]!;
    const share = (isOnlyObserved(member) ? idealShares : shares)[index]!;
    const { claim, notices } = grantOf(pool.name, member.proposal.claim, ideal[index]!, share);
    const replicas = {
      neededReplicas: Math.max(base, expected),
      wantedReplicas: Math.max(ideal[index]!.base, ideal[index]!.wanted),
      grantedReplicas: shares[index]!.counted,
    };
    const part = { name: pool.name, gpus, takenGpus, shortGpus, gpusPerReplica, ...replicas };
    return { ...member, grant: { claim, notices: unknown ? [unknown, ...notices] : notices, pool: part } };
  });
  return withShortage(granted);
}

/** A member whose GPUs cannot be counted keeps no more than the floor that it has. */
function uncounted(member: Member): Granted {
  const claim = withoutRaise(member.proposal.claim, member.observation.autoscaler, NO_GPU_COUNT);
  return { ...member, grant: { claim, notices: [NO_GPU_COUNT] } };
}

/** Decides how many replicas each member may have. Without a supply, each is granted what it proposes. */
export function allocate(members: readonly Member[], supply?: Supply): Granted[] {
  if (!supply) return members.map((member) => ({ ...member, grant: { claim: member.proposal.claim, notices: [] } }));
  const isCounted = ({ observation }: Member): boolean => Boolean(observation.target.gpusPerReplica);
  const granted = sharePool(members.filter(isCounted), supply);
  return members.map((member) => (isCounted(member) ? granted.shift()! : uncounted(member)));
}
