import { max, sum } from "d3-array";
import { hasCode, messageOf, TargetError } from "../errors.ts";
import type { Workload } from "../floor/workload.ts";
import { chargedReplicas, countedFloor, placedReplicas } from "../pool/holding.ts";
import { gpuLimit, type Quota } from "../pool/quota.ts";
import type { Supply } from "../pool/types.ts";
import { type PoolConfig, readableObjectOf, type TargetConfig } from "../target.ts";
import { eachTarget } from "./each-target.ts";
import type { ReadingServices } from "./services.ts";
import type { Observation } from "./types.ts";

/** A member's use of the pool. */
interface Use {
  config: TargetConfig;
  /** Absent if it is unknown. */
  gpusPerReplica: number | undefined;
  workload?: Workload | undefined;
  /** For a member that takes no part in the allocation: what it holds, or what its floor has asked for. */
  takenReplicas: number;
  /** Stands for its pods, if they cannot be read. */
  floor?: number;
}

/** For a member that takes no part in the allocation. It needs no history, and no valid settings. */
async function readUse({ cluster }: ReadingServices, config: TargetConfig): Promise<Use> {
  const none = { config, gpusPerReplica: config.replica.gpusPerReplica, takenReplicas: 0 };
  // A deleted namespace cannot be listed, and is "forbidden".
  if (!cluster || !config.object || config.error?.code === "forbidden") return none;
  const [object, { floorLimit }] = [readableObjectOf(config), config];
  // A discovered target that cannot be read is its own team's trouble, and must not stop the pool.
  let floor = floorLimit === Infinity ? 0 : floorLimit;
  try {
    const read = await cluster.readFloor(object);
    floor = countedFloor(config, read.floor);
    const workload = await cluster.readWorkload(read);
    const placed = placedReplicas(workload).length;
    const asked = countedFloor(config, Math.max(floor, workload.replicas.length), placed);
    const takenReplicas = asked + workload.drainingReplicas;
    return { config, workload, gpusPerReplica: none.gpusPerReplica ?? workload.gpusPerReplica, takenReplicas };
  } catch (error) {
    if (hasCode(error, "no-cluster", "not-found")) return none;
    if (floor === undefined || hasCode(error, "cluster-unavailable")) throw error;
    return { ...none, takenReplicas: floor, floor };
  }
}

/** A replica of unknown size counts like the largest in the pool. */
function fromSize(gpus: number, uses: readonly Use[]): Pick<Supply, "gpus" | "takenGpus"> {
  const largest = max(uses, ({ gpusPerReplica }) => gpusPerReplica) ?? 1;
  return {
    gpus,
    takenGpus: sum(uses, ({ gpusPerReplica = largest, takenReplicas }) => gpusPerReplica * takenReplicas),
  };
}

/** Whatever the quota charges for beyond the members' own pods belongs to others, or to members that cannot be counted. */
function fromQuota(quota: Quota, uses: readonly Use[]): Pick<Supply, "gpus" | "takenGpus"> {
  const nearby = uses.filter(({ config }) => config.object?.namespace === quota.namespace);
  const { hard, used } = gpuLimit(
    quota,
    nearby.flatMap(({ workload }) => workload?.gpuResource ?? []),
  );
  const charged = ({ workload, floor = 0 }: Use): number => {
    if (!workload) return floor;
    return quota.limits.has(workload.gpuResource ?? "") ? chargedReplicas(workload) : 0;
  };
  const ownGpus = sum(nearby, (use) => (use.gpusPerReplica ?? 0) * charged(use));
  const takenGpus = sum(uses, ({ gpusPerReplica = 0, takenReplicas }) => gpusPerReplica * takenReplicas);
  return { gpus: hard, takenGpus: Math.max(0, used - ownGpus) + takenGpus };
}

export async function readQuota({ cluster }: ReadingServices, { quota }: PoolConfig): Promise<Quota | undefined> {
  if (!quota) return undefined;
  if (!cluster) throw new TargetError("no-cluster", "Its ResourceQuota cannot be read without a cluster.");
  return cluster.readQuota(quota.namespace, quota.name);
}

export function unknownSupply(pool: PoolConfig, cause: string): Supply {
  const message = `The free GPUs of the pool ${pool.name} are unknown, so its targets share only the GPUs that they already have. ${cause}`;
  return { pool, gpus: 0, takenGpus: 0, unknown: { code: "pool-unknown", message } };
}

/** The GPUs that a pool has for those of its `members` that were observed and whose GPUs can be counted. */
export async function readSupply(
  services: ReadingServices,
  { pool, quota }: { pool: PoolConfig; quota: Quota | undefined },
  members: readonly TargetConfig[],
  observations: readonly Observation[],
): Promise<Supply> {
  const sharing = observations.flatMap(({ target, autoscaler, workload }): Use[] =>
    target.gpusPerReplica
      ? [
          {
            config: target,
            gpusPerReplica: target.gpusPerReplica,
            workload,
            takenReplicas: 0,
            floor: countedFloor(target, autoscaler.value ?? 0),
          },
        ]
      : [],
  );
  const others = members.filter(({ name }) => !sharing.some(({ config }) => config.name === name));
  const read = await eachTarget(others, (config) => readUse(services, config));
  const uses = [...sharing, ...read.filter((use) => "config" in use)];
  const unread = read.find((use) => "status" in use);
  try {
    if (quota) return { pool, ...fromQuota(quota, uses) };
    return unread
      ? unknownSupply(pool, `${unread.name}: ${unread.message}`)
      : { pool, ...fromSize(pool.gpus ?? 0, uses) };
  } catch (error) {
    return unknownSupply(pool, messageOf(error));
  }
}
