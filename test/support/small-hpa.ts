import { MINUTE_MS } from "../../src/time.ts";

export interface SmallHpa {
  /** An HPA on waiting requests sees nothing until the replicas are overloaded. */
  kind: "utilisation" | "queue";
  /** The share of a replica's maximum throughput that it aims to use. */
  target: number;
  scaleDownWindowMs: number;
}

const COLD_START_MINUTES = 10;
const MAX_REPLICAS = 20;
const TOLERANCE = 0.1;

/** An HPA and its pods, a minute at a time. The pods of the first minute are already ready. */
export function createPods({ kind, target, scaleDownWindowMs }: SmallHpa) {
  let [recommended, counts]: number[][] = [[], []];
  return {
    replicas: 0,
    ready: 0,
    /** `load` is the demand of the last minute, in replicas. */
    advance(floor: number, load: number) {
      let wanted = Math.ceil(load / target);
      if (kind === "queue" && load <= this.ready) wanted = 0;
      if (kind === "utilisation" && Math.abs(load / target / this.replicas - 1) <= TOLERANCE) wanted = this.replicas;
      // As in Kubernetes, the stabilization window holds what the metrics asked for, and never the floor.
      recommended = [...recommended, wanted].slice(-Math.max(1, scaleDownWindowMs / MINUTE_MS));
      const held = Math.min(this.replicas, Math.max(...recommended));
      this.replicas = Math.min(MAX_REPLICAS, Math.max(floor, wanted, held));
      // The youngest pods are removed first.
      counts = [...counts, this.replicas].slice(-COLD_START_MINUTES - 1);
      this.ready = Math.min(...counts);
    },
  };
}
