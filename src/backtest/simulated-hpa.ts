import { MINUTE_MS } from "../time.ts";
import { slidingMaximum } from "./sliding.ts";

export interface HpaModel {
  /** An HPA on waiting requests sees nothing until the fleet is overloaded. */
  kind: "utilisation" | "queue";
  /** The share of a replica's capacity that it aims to use. */
  target: number;
  scaleDownWindowMs: number;
}

export const STOCK_HPA: HpaModel = { kind: "utilisation", target: 0.7, scaleDownWindowMs: 5 * MINUTE_MS };

export interface FleetSettings {
  hpa: HpaModel;
  coldStartMs: number;
  maximum: number;
}

export interface Fleet {
  /** Paid for. */
  replicas: number;
  /** Serving. */
  ready: number;
  /** Runs one minute. `load` is the demand that the HPA reads, in replicas; NaN if the HPA cannot read it. */
  advance(floor: number, load: number): void;
}

const HPA_TOLERANCE = 0.1;

function recommend({ kind, target }: HpaModel, fleet: Fleet, load: number): number {
  if (Number.isNaN(load)) return fleet.replicas;
  const needed = load / target;
  if (kind === "queue") return load > fleet.ready ? Math.ceil(needed) : 0;
  return Math.abs(needed / fleet.replicas - 1) <= HPA_TOLERANCE ? fleet.replicas : Math.ceil(needed);
}

/** An HPA and its pods, a minute at a time. The pods of the first minute are already warm. */
export function createFleet({ hpa, coldStartMs, maximum }: FleetSettings): Fleet {
  // As in Kubernetes, the window holds what the metrics asked for and never the floor.
  const stabilised = slidingMaximum(Math.max(1, Math.round(hpa.scaleDownWindowMs / MINUTE_MS)));
  // The youngest pods go first, so those that are ready are the fewest there have been for a cold start.
  const negatedFewest = slidingMaximum(Math.round(coldStartMs / MINUTE_MS) + 1);
  return {
    replicas: 0,
    ready: 0,
    advance(floor, load) {
      const wanted = recommend(hpa, this, load);
      const held = Math.min(this.replicas, stabilised(wanted));
      this.replicas = Math.min(maximum, Math.max(floor, wanted, held));
      this.ready = -negatedFewest(-this.replicas);
    },
  };
}
