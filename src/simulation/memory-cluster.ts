import { afterChange, type Cluster, type Scaler } from "../floor/autoscaler.ts";

/** A cluster of one HPA, kept in memory. */
export function memoryCluster(initial: Scaler): Cluster {
  let scaler = initial;
  return {
    read: async ({ namespace, name }) => ({
      ...scaler,
      workload: { apiVersion: "apps/v1", kind: "Deployment", namespace, name },
      reaction: { metrics: [] },
      async write(change) {
        scaler = afterChange(scaler, change);
      },
      // Nothing else owns its fields or reads its events, and it has no pods or metrics.
      readWorkload: async () => undefined,
      hasPod: async () => false,
      disown: async () => {},
      announce: async () => {},
      replicasByMetrics: async () => 0,
    }),
  };
}
