import { TargetError } from "../errors.ts";

/** A ResourceQuota's limits on GPUs and other devices. The keys are resource names, such as nvidia.com/gpu. */
export interface Quota {
  namespace: string;
  name: string;
  limits: Map<string, { hard: number; used: number }>;
}

/** The limit that applies to targets whose pods ask for `resources`. */
export function gpuLimit(quota: Quota, resources: readonly string[]): { hard: number; used: number } {
  const label = `the ResourceQuota ${quota.namespace}/${quota.name}`;
  const names = [...quota.limits.keys()].filter((name) => resources.length === 0 || resources.includes(name));
  if (names.length > 1) {
    const message = `The targets under ${label} could use several kinds of GPU (${names.join(", ")}). Give each kind its own pool.`;
    throw new TargetError("pool-unknown", message);
  }
  const name = names[0] ?? resources[0] ?? "nvidia.com/gpu";
  const limit = quota.limits.get(name);
  if (limit) return limit;
  const message = `There is no limit on requests.${name} in the status of ${label}. Add one, or give the pool gpus instead.`;
  throw new TargetError("pool-unknown", message);
}
