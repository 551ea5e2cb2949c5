import { greatest, sum } from "d3-array";
import type { Plan } from "../floor/result.ts";
import type { Workload } from "../floor/workload.ts";
import { chargedReplicas } from "../pool/holding.ts";
import type { Quota } from "../pool/quota.ts";
import { shortagesAhead } from "../pool/shortage.ts";
import { counted, dayAndTime } from "../wording.ts";
import type { Finding } from "./finding.ts";

/** A target with its plan for the next 24 hours. The plan of a pool's member must come from `planGroup`. */
export interface Planned extends Pick<Plan, "target" | "timeline"> {
  workload?: Workload | undefined;
}

/** Whether the target's pool has enough GPUs for the next 24 hours. */
function checkPool({ timeline }: Planned, fleet: readonly Planned[]): Finding[] {
  const share = timeline[0]?.pool;
  if (!share) return [];
  const members = fleet.filter(({ target }) => target.pool?.name === share.name);
  const shortages = shortagesAhead(members);
  if (shortages.length > 0) return shortages.map(({ message }) => ({ code: "pool-short", level: "warning", message }));
  const neededAt = (index: number): number =>
    sum(
      members,
      ({ timeline: { [index]: tick } }) => tick?.pool && tick.pool.gpusPerReplica * tick.pool.neededReplicas,
    );
  const peakGpus = share.takenGpus + Math.max(...timeline.map((_, index) => neededAt(index)));
  const message = `The pool ${share.name} has ${counted(share.gpus, "GPU")}. The demand expected in the next 24 hours needs at most ${peakGpus}.`;
  return [{ code: "pool", level: "ok", message }];
}

/** Whether the floors under a quota could together pass it, because no pool keeps them within it. */
function checkQuota({ target, workload }: Planned, fleet: readonly Planned[], quota: Quota): Finding[] {
  const resource = workload?.gpuResource;
  const limit = resource && quota.limits.get(resource);
  const isItsPool = target.pool?.quota?.namespace === quota.namespace && target.pool.quota.name === quota.name;
  if (!limit || isItsPool) return [];
  const users = fleet.filter(
    (other) => other.target.object?.namespace === quota.namespace && other.workload?.gpuResource === resource,
  );
  const gpusOf = (user: Planned, replicas = 0): number => (user.workload?.gpusPerReplica ?? 0) * replicas;
  const othersGpus = Math.max(0, limit.used - sum(users, (user) => gpusOf(user, chargedReplicas(user.workload!))));
  const totals = users[0]!.timeline.map(({ timeMs }, index) => ({
    timeMs,
    gpus: sum(users, (user) => gpusOf(user, user.timeline[index]?.floor)),
  }));
  const peak = greatest(totals, ({ gpus }) => gpus)!;
  if (peak.gpus + othersGpus <= limit.hard) return [];
  const message =
    `At ${dayAndTime(peak.timeMs, target.timezone)}, the floors of ${counted(users.length, "target")} add up to ${counted(peak.gpus, "GPU")}, ` +
    `but the ResourceQuota ${quota.namespace}/${quota.name} leaves them ${Math.max(0, limit.hard - othersGpus)}. ` +
    "Whichever asks first gets them. Add this pool to the config, and set `pool: gpus` on each of those targets.";
  const snippet = `pools:\n  - name: gpus\n    quota: ${quota.namespace}/${quota.name}`;
  return [{ code: "quota-exceeded", level: "warning", message, snippet }];
}

/** What one target shares with the rest of the fleet: its pool, and the quotas of its namespace. */
export function checkSharing(planned: Planned, fleet: readonly Planned[], quotas: readonly Quota[]): Finding[] {
  const own = quotas.filter(({ namespace }) => namespace === planned.target.object?.namespace);
  return [...checkPool(planned, fleet), ...own.flatMap((quota) => checkQuota(planned, fleet, quota))];
}
