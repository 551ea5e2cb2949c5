import { group } from "d3-array";
import type { PoolConfig, TargetConfig } from "../target.ts";

/** Targets that are decided together: the members of one pool, or one target that is in no pool. */
export interface Group {
  pool?: PoolConfig | undefined;
  targets: TargetConfig[];
  /** Members of the pool that this job must not change. Their GPUs still count. */
  leftOut: TargetConfig[];
}

/** `fleet` is every target of the config, including those that are not in `targets`. */
export function groupByPool(targets: readonly TargetConfig[], fleet: readonly TargetConfig[] = targets): Group[] {
  const chosen = new Set(targets.map(({ name }) => name));
  return [...group(targets, (target) => target.pool?.name ?? target).values()].map((members) => {
    const { pool } = members[0]!;
    const leftOut = fleet.filter((other) => pool && other.pool?.name === pool.name && !chosen.has(other.name));
    return { pool, targets: members, leftOut };
  });
}
