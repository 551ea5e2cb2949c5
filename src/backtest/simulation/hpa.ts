import { MINUTE_MS } from "../../time.ts";
import { slidingMaximum } from "./sliding.ts";

/** How a simulated HPA scales. With both signals it follows the higher one, and with neither it stays at the floor. */
export interface HpaModel {
  /** The share of a replica's capacity that it aims to use. Absent if it has no metric of load. */
  threshold?: number | undefined;
  /** Whether it scales on waiting requests, which it sees only when the replicas are overloaded. */
  onQueue: boolean;
  scaleDownWindowMs: number;
}

export const STOCK_HPA = { threshold: 0.7, onQueue: false, scaleDownWindowMs: 5 * MINUTE_MS } satisfies HpaModel;

/** What an HPA reads in one minute. Demand and the queue are in replicas. */
export interface HpaReading {
  /** NaN if the metric is missing. */
  demand: number;
  queue: number;
  /** What its cron triggers ask for. */
  scheduled: number;
}

/** Kubernetes ignores a metric that is within this share of its threshold. */
const TOLERANCE = 0.1;

function recommend({ threshold, onQueue }: HpaModel, replicas: number, { demand, queue }: HpaReading): number {
  if (Number.isNaN(demand)) return replicas;
  // An autoscaler that can scale to zero keeps one replica while there is any traffic.
  const forQueue = onQueue && queue > 0 ? Math.ceil(demand + queue) : Number(demand > 0);
  if (threshold === undefined) return forQueue;
  const needed = demand / threshold;
  return Math.max(forQueue, Math.abs(needed / replicas - 1) <= TOLERANCE ? replicas : Math.ceil(needed));
}

/** Returns a function to call once a minute. It gives the replicas that the HPA asks for. */
export function startHpa(model: HpaModel, maximum: number): (floor: number, reading: HpaReading) => number {
  // As in Kubernetes, the stabilization window holds what the metrics asked for, and never the floor.
  const highestRecently = slidingMaximum(Math.max(1, Math.round(model.scaleDownWindowMs / MINUTE_MS)));
  let replicas = 0;
  return (floor, reading) => {
    const wanted = Math.max(recommend(model, replicas, reading), reading.scheduled);
    const held = Math.min(replicas, highestRecently(wanted));
    return (replicas = Math.min(maximum, Math.max(floor, wanted, held)));
  };
}
