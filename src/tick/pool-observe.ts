import { sum } from "d3-array";
import { hasCode, messageOf, TargetError } from "../errors.ts";
import type { TargetResult } from "../floor/result.ts";
import type { Workload } from "../floor/workload.ts";
import type { Group } from "../pool/groups.ts";
import { chargedReplicas } from "../pool/holding.ts";
import { gpuLimit, type Quota } from "../pool/quota.ts";
import type { Supply } from "../pool/types.ts";
import type { PoolConfig, TargetConfig } from "../target.ts";
import { eachTarget } from "./each-target.ts";
import type { ReadingServices } from "./services.ts";
import type { Observation } from "./types.ts";

export interface ObservedGroup {
  observations: Observation[];
  /** The results of the targets that could not be read. */
  failures: TargetResult[];
  /** Absent for a target that is in no pool. */
  supply: Supply | undefined;
}

/** A member's use of the pool. */
interface Use {
  config: TargetConfig;
  gpusPerReplica: number;
  workload?: Workload | undefined;
  /** For a member that is not being decided: the GPUs that it holds, or that its floor has asked for. */
  takenGpus: number;
}

const NO_GPU_COUNT = "The number of GPUs in one of its replicas is unknown. Set gpusPerReplica.";

/** For a member that failed or is left out. It needs no history, and no valid settings. */
async function readUse({ cluster }: ReadingServices, config: TargetConfig): Promise<Use> {
  const none = { config, gpusPerReplica: 0, takenGpus: 0 };
  if (!cluster || !config.object) return none;
  try {
    const { value, live } = await cluster.read(config.object);
    const workload = await cluster.readWorkload(live);
    const gpusPerReplica = config.replica.gpusPerReplica ?? workload.gpusPerReplica;
    if (!gpusPerReplica) throw new TargetError("pool-unknown", NO_GPU_COUNT);
    const replicas = Math.max(value ?? 0, workload.replicas.length) + workload.drainingReplicas;
    return { config, gpusPerReplica, workload, takenGpus: gpusPerReplica * replicas };
  } catch (error) {
    // An error that is not about the settings stands for targets that could not even be listed.
    const isKnownTarget = !config.error || config.error.code === "bad-config";
    if (hasCode(error, "no-cluster") || (hasCode(error, "not-found") && isKnownTarget)) return none;
    throw error;
  }
}

/** Whatever the quota charges for beyond the members' own pods belongs to other workloads. */
function fromQuota(quota: Quota, uses: readonly Use[]): Pick<Supply, "gpus" | "takenGpus"> {
  const charged = uses.filter(({ config }) => config.object?.namespace === quota.namespace);
  const { hard, used } = gpuLimit(
    quota,
    charged.flatMap(({ workload }) => workload?.gpuResource ?? []),
  );
  const ownGpus = sum(
    charged,
    ({ workload, gpusPerReplica }) => workload && gpusPerReplica * chargedReplicas(workload),
  );
  return { gpus: hard, takenGpus: Math.max(0, used - ownGpus) + sum(uses, ({ takenGpus }) => takenGpus) };
}

async function readQuota({ cluster }: ReadingServices, { quota }: PoolConfig): Promise<Quota | undefined> {
  if (!quota) return undefined;
  if (!cluster) throw new TargetError("no-cluster", "Its ResourceQuota cannot be read without a cluster.");
  return cluster.readQuota(quota.namespace, quota.name);
}

function unknownSupply(pool: PoolConfig, cause: string): Supply {
  const message = `The free GPUs of the pool ${pool.name} are unknown, so its targets share only the GPUs that they already have. ${cause}`;
  return { pool, gpus: 0, takenGpus: 0, unknown: { code: "pool-unknown", message } };
}

/** Reads each target of a group with `observeOne`, and the GPUs that its pool has for them. */
export async function observeGroup(
  services: ReadingServices,
  { pool, targets, leftOut }: Group,
  observeOne: (config: TargetConfig) => Promise<Observation>,
): Promise<ObservedGroup> {
  // The quota is read at the same moment as the first pods, because history may take minutes.
  const [[quota], outcomes] = await Promise.all([
    Promise.allSettled([pool && readQuota(services, pool)]),
    eachTarget(targets, observeOne),
  ]);
  const observations = outcomes.filter((outcome) => "autoscaler" in outcome);
  const failures = outcomes.filter((outcome) => "status" in outcome);
  const found = { observations, failures };
  if (!pool) return { ...found, supply: undefined };
  if (quota.status === "rejected") return { ...found, supply: unknownSupply(pool, messageOf(quota.reason)) };

  const absent = [...leftOut, ...targets.filter(({ name }) => failures.some((failure) => failure.name === name))];
  const read = await eachTarget(absent, (config) => readUse(services, config));
  const uses = [
    ...observations.map(({ target, workload }): Use => {
      return { config: target, gpusPerReplica: target.gpusPerReplica ?? 0, workload, takenGpus: 0 };
    }),
    ...read.filter((use) => "config" in use),
  ];
  try {
    // A quota also counts the pods of a member that cannot be read.
    if (quota.value) return { ...found, supply: { pool, ...fromQuota(quota.value, uses) } };
  } catch (error) {
    return { ...found, supply: unknownSupply(pool, messageOf(error)) };
  }
  const [unread] = [
    ...read.filter((use) => "status" in use),
    ...observations.flatMap(({ target }) =>
      target.gpusPerReplica ? [] : { name: target.name, message: NO_GPU_COUNT },
    ),
  ];
  if (unread) return { ...found, supply: unknownSupply(pool, `${unread.name}: ${unread.message}`) };
  return { ...found, supply: { pool, gpus: pool.gpus ?? 0, takenGpus: sum(uses, ({ takenGpus }) => takenGpus) } };
}
