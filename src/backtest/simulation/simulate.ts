import { MINUTE_MS, SECOND_MS } from "../../time.ts";
import { slidingMaximum } from "./sliding.ts";
import { type HpaModel, startHpa } from "./hpa.ts";
import type { Traffic } from "./traffic.ts";

/** One target to simulate. */
export interface Simulated {
  traffic: Traffic;
  hpa: HpaModel;
  /** A floor for each tick. The last one stays in force. */
  floors: readonly number[];
  intervalMs: number;
  /** From the decision to add a replica until that replica serves. */
  leadMs: number;
  maximum: number;
  /** The replicas that cron triggers ask for in each minute. */
  scheduled?: Float64Array | undefined;
  gpusPerReplica: number;
}

/** What happened to one target, with a value for each minute. */
export interface Timeline {
  /** The replicas that hold GPUs, and so are paid for. */
  replicas: Float64Array;
  ready: Float64Array;
  /** The demand that was late, in replicas. */
  late: Float64Array;
}

export interface Simulation {
  timelines: Timeline[];
  /** Simulates the minutes before this one. The floors for those minutes must be known. */
  runUntil(minute: number): void;
}

/** A request that waits longer than this in the queue is late. */
export const LATE_AFTER_MS = 2 * SECOND_MS;
/** Clients give up after this long, which limits the queue. */
const CLIENT_TIMEOUT_MS = MINUTE_MS;

/** The share of a minute for which a queue is over a limit, if it changes by `growth` at an even rate. */
function shareOverLimit(queue: number, growth: number, limit: number): number {
  if (growth === 0) return Number(queue > limit);
  const crossing = Math.min(1, Math.max(0, (limit - queue) / growth));
  return growth > 0 ? 1 - crossing : crossing;
}

/** The HPA, pods and request queue of one target. */
class Workload {
  readonly timeline: Timeline;
  readonly target: Simulated;
  wanted = 0;
  /** The wanted replicas that have GPUs. The others are pending. */
  running = 0;
  /** In minutes of one replica's work. */
  private queue = 0;
  private readonly hpa: ReturnType<typeof startHpa>;
  private readonly negatedFewest: (value: number) => number;

  constructor(target: Simulated) {
    const column = (): Float64Array => new Float64Array(target.traffic.demand.length);
    this.target = target;
    this.timeline = { replicas: column(), ready: column(), late: column() };
    this.hpa = startHpa(target.hpa, target.maximum);
    this.negatedFewest = slidingMaximum(Math.round(target.leadMs / MINUTE_MS) + 1);
  }

  scale(minute: number): void {
    const { floors, intervalMs, traffic, scheduled } = this.target;
    const floor = floors[Math.min(floors.length - 1, Math.floor((minute * MINUTE_MS) / intervalMs))]!;
    const reading = { demand: traffic.measured[minute]!, queue: this.queue, scheduled: scheduled?.[minute] ?? 0 };
    this.wanted = this.hpa(floor, reading);
    this.running = Math.min(this.running, this.wanted);
  }

  serve(minute: number): void {
    // The youngest pods are removed first, so the ready ones are the fewest that ran during the last lead time.
    const ready = -this.negatedFewest(-this.running);
    this.timeline.replicas[minute] = this.running;
    this.timeline.ready[minute] = ready;
    const demand = this.target.traffic.demand[minute]!;
    if (Number.isNaN(demand)) return;
    const lateShare = shareOverLimit(this.queue, demand - ready, (ready * LATE_AFTER_MS) / MINUTE_MS);
    this.timeline.late[minute] = demand * lateShare;
    this.queue = Math.min(Math.max(0, this.queue + demand - ready), (ready * CLIENT_TIMEOUT_MS) / MINUTE_MS);
  }
}

/** Kubernetes does not know which pending pod matters most, so the targets take turns at the free GPUs. */
function startPendingPods(workloads: Workload[], poolGpus: number, firstTurn: number): void {
  let free = poolGpus;
  for (const { running, target } of workloads) free -= running * target.gpusPerReplica;
  for (let turn = firstTurn, skipped = 0; skipped < workloads.length; turn++) {
    const workload = workloads[turn % workloads.length]!;
    const starts = workload.running < workload.wanted && workload.target.gpusPerReplica <= free;
    skipped = starts ? 0 : skipped + 1;
    if (!starts) continue;
    workload.running++;
    free -= workload.target.gpusPerReplica;
  }
}

/** Simulates targets that share `poolGpus`, a minute at a time. The pods of the first minute are already warm. */
export function startSimulation(targets: readonly Simulated[], poolGpus = Infinity): Simulation {
  const workloads = targets.map((target) => new Workload(target));
  const minutes = targets[0]!.traffic.demand.length;
  let minute = 0;
  return {
    timelines: workloads.map(({ timeline }) => timeline),
    runUntil(end) {
      for (; minute < Math.min(end, minutes); minute++) {
        for (const workload of workloads) workload.scale(minute);
        if (poolGpus < Infinity) startPendingPods(workloads, poolGpus, minute);
        else for (const workload of workloads) workload.running = workload.wanted;
        for (const workload of workloads) workload.serve(minute);
      }
    },
  };
}

export function simulate(targets: readonly Simulated[], poolGpus = Infinity): Timeline[] {
  const simulation = startSimulation(targets, poolGpus);
  simulation.runUntil(Infinity);
  return simulation.timelines;
}
