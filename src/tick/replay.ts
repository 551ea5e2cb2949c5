import { afterChange, type Autoscaler } from "../floor/autoscaler.ts";
import { userValueOf } from "../floor/ownership.ts";
import type { PoolGrant, Supply } from "../pool/types.ts";
import type { Series } from "../series.ts";
import type { TimeRange } from "../time.ts";
import { allocate } from "./allocate.ts";
import { decide } from "./decide.ts";
import { pastForecasts } from "./forecast.ts";
import { propose } from "./propose.ts";
import type { Decision, Forecast, Observation, Proposal } from "./types.ts";

export interface ReplayedTarget {
  /** The target as it is before the first tick. */
  observation: Observation;
  forecastAt: (tickMs: number) => Forecast;
  /**
   * The replicas that hold GPUs just before a tick, such as those of a simulated HPA. It is called once for each tick,
   * after the caller has received the tick before. Without it, a target holds exactly its floor.
   */
  heldAt?: ((tickMs: number) => number) | undefined;
}

export interface ReplayedTick {
  timeMs: number;
  forecast: Forecast;
  proposal: Proposal;
  grant: PoolGrant;
  decision: Decision;
}

/**
 * Runs the pure stages for each tick of a range, including both ends. Each step gives one entry for each target. With a
 * `supply`, the targets share that pool; without one, each is alone.
 */
export function* replay(
  targets: readonly ReplayedTarget[],
  { fromMs, toMs }: TimeRange,
  supply?: Supply,
): Generator<ReplayedTick[]> {
  let autoscalers = targets.map(({ observation }) => observation.autoscaler);
  for (let timeMs = fromMs; timeMs <= toMs; timeMs += targets[0]!.observation.target.intervalMs) {
    const members = targets.map(({ observation: first, forecastAt, heldAt }, index) => {
      // The pods that were observed say nothing about later ticks.
      const workload = timeMs === fromMs ? first.workload : undefined;
      const observation = { ...first, workload, autoscaler: autoscalers[index]!, nowMs: Math.max(timeMs, first.nowMs) };
      const forecast = forecastAt(timeMs);
      return { observation, forecast, proposal: propose(observation, forecast), heldReplicas: heldAt?.(timeMs) };
    });
    const ticks = allocate(members, supply).map(({ observation, forecast, proposal, grant }) => ({
      timeMs,
      forecast,
      proposal,
      grant,
      decision: decide(observation, proposal, grant),
    }));
    autoscalers = autoscalers.map((autoscaler, index) => afterChange(autoscaler, ticks[index]!.decision.change));
    yield ticks;
  }
}

/** The object as it would be if Forewarm had never changed it. */
export function untouched(autoscaler: Autoscaler): Autoscaler {
  return { ...autoscaler, value: userValueOf(autoscaler), state: undefined, pin: undefined };
}

/** Prepares a replay of the past, in which Forewarm sets the floor from the first tick. */
export function inThePast(observation: Observation, demand: Series): ReplayedTarget {
  const target = { ...observation.target, observe: false };
  const autoscaler = { ...untouched(observation.autoscaler), blocked: undefined };
  return {
    observation: { ...observation, target, autoscaler, workload: undefined, nowMs: -Infinity },
    forecastAt: pastForecasts(target, demand),
  };
}
