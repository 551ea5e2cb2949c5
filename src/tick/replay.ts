import { afterChange, type Autoscaler } from "../floor/autoscaler.ts";
import { userValueOf } from "../floor/ownership.ts";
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
}

export interface ReplayedTick {
  timeMs: number;
  forecast: Forecast;
  proposal: Proposal;
  decision: Decision;
}

/** Runs the pure stages for each tick of a range, including both ends. Each step gives one entry for each target. */
export function* replay(targets: readonly ReplayedTarget[], { fromMs, toMs }: TimeRange): Generator<ReplayedTick[]> {
  let autoscalers = targets.map(({ observation }) => observation.autoscaler);
  for (let timeMs = fromMs; timeMs <= toMs; timeMs += targets[0]!.observation.target.intervalMs) {
    const observations = targets.map(({ observation }, index) => ({
      ...observation,
      autoscaler: autoscalers[index]!,
      nowMs: Math.max(timeMs, observation.nowMs),
    }));
    const forecasts = targets.map(({ forecastAt }) => forecastAt(timeMs));
    const proposals = observations.map((observation, index) => propose(observation, forecasts[index]!));
    const grants = allocate(proposals);
    const decisions = observations.map((observation, index) => decide(observation, proposals[index]!, grants[index]!));
    autoscalers = autoscalers.map((autoscaler, index) => afterChange(autoscaler, decisions[index]!.change));
    yield decisions.map((decision, index) => ({
      timeMs,
      forecast: forecasts[index]!,
      proposal: proposals[index]!,
      decision,
    }));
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
    observation: { ...observation, target, autoscaler, nowMs: -Infinity },
    forecastAt: pastForecasts(target, demand),
  };
}
