import { afterChange, type Cluster, type Scaler } from "../floor/scaler.ts";

/** A cluster of one HPA, kept in memory. */
export function memoryCluster(initial: Scaler): Cluster {
  let scaler = initial;
  return {
    read: async ({ name }) => ({
      ...scaler,
      workload: { kind: "Deployment", name },
      async write(change) {
        scaler = afterChange(scaler, change);
      },
      // Nothing else owns its fields or reads its events, and it has no metrics.
      disown: async () => {},
      announce: async () => {},
      replicasByMetrics: async () => 0,
    }),
  };
}
