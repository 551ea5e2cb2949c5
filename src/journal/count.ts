import { range } from "d3-array";
import { asToday, scenarioOf } from "../backtest/scenario.ts";
import { simulate } from "../backtest/simulation/simulate.ts";
import type { Autoscaler } from "../floor/autoscaler.ts";
import { readOnlyReason, userValueOf } from "../floor/ownership.ts";
import { STEP_MS, valueAt } from "../learning/measurements.ts";
import { lastKnownIndex, sampleTime } from "../series.ts";
import { isSized, tickOf } from "../target.ts";
import type { Observation } from "../tick/types.ts";
import { alignDown, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../time.ts";
import { localDate } from "../wording.ts";
import { mergeEntries } from "./entries.ts";
import { addSums } from "./totals.ts";
import type { Days, EarlierSetup, Entry, Interval, Recent, Sums } from "./types.ts";

/** How long an interval waits for its demand to be read, as during a Prometheus outage. */
const LONGEST_WAIT_MS = HOUR_MS;
/** The simulation starts at least this early, and at fixed times, so that each tick continues the last tick's run. */
const WARM_UP_MS = 6 * HOUR_MS;
const HOURS_IN_A_MINUTE = MINUTE_MS / HOUR_MS;

/** For each minute of a range: the demand in replicas, and what the earlier set-up would have run. */
function simulateEarlier(
  { target, autoscaler, history: { demand } }: Observation,
  { minimum, maximum = Infinity, scaling }: EarlierSetup,
  { fromMs, toMs }: TimeRange,
): { load: number; replicas: number; ready: number; isStandIn: boolean }[] {
  if (!demand || !isSized(target)) return [];
  const startMs = alignDown(fromMs, WARM_UP_MS) - WARM_UP_MS;
  const before = { ...autoscaler, maximum, live: autoscaler.live && { ...autoscaler.live, scaling } };
  const scenario = scenarioOf({ target, autoscaler: before }, demand, { fromMs: startMs, toMs });
  const { replicas, ready } = simulate([asToday({ ...scenario, resting: minimum })])[0]!;
  return range((fromMs - startMs) / MINUTE_MS, replicas.length).map((minute) => ({
    load: scenario.traffic.demand[minute]!,
    replicas: replicas[minute]!,
    ready: ready[minute]!,
    isStandIn: scenario.problems.length > 0,
  }));
}

/** vLLM's metrics show the replicas that served between two ticks. Without them, the count of ready pods is used. */
function readyAt({ history: { measurements } }: Observation, { ready }: Interval, timeMs: number): number {
  if (!measurements) return ready;
  const serving = valueAt(measurements, "replicas", Math.floor((timeMs - measurements.startMs) / STEP_MS));
  return Number.isNaN(serving) ? ready : serving;
}

function sumsByMinute(observation: Observation, earlier: EarlierSetup, interval: Interval): Partial<Sums>[] {
  const { gpusPerReplica = 1, capacityRps = NaN } = observation.target;
  const simulated = simulateEarlier(observation, earlier, interval);
  const replicaHours = interval.running * HOURS_IN_A_MINUTE;
  const gpuHours = replicaHours * gpusPerReplica;
  const used = { minutes: 1, replicaHours, gpuHours, floorReplicaHours: interval.floor * HOURS_IN_A_MINUTE };
  return range(interval.fromMs, interval.toMs, MINUTE_MS).map((timeMs, minute) => {
    const { load = NaN, replicas = 0, ready = 0, isStandIn } = simulated[minute] ?? {};
    if (Number.isNaN(load)) return used;
    const requests = (load * capacityRps * MINUTE_MS) / SECOND_MS;
    const shortMinutes = Number(load > readyAt(observation, interval, timeMs));
    const measured = { ...used, measuredMinutes: 1, shortMinutes, requests, lateRequests: shortMinutes * requests };
    if (interval.isObserved) return measured;
    return {
      ...measured,
      comparedMinutes: 1,
      comparedGpuHours: gpuHours,
      comparedRequests: requests,
      earlierGpuHours: replicas * gpusPerReplica * HOURS_IN_A_MINUTE,
      earlierShortMinutes: Number(load > ready),
      earlierLateRequests: load > ready ? requests : 0,
      standInMinutes: Number(isStandIn),
    };
  });
}

function countIntervals(observation: Observation, earlier: EarlierSetup, days: Days, intervals: Interval[]): Days {
  const { timezone, gpuHourPrice, currency } = observation.target;
  const price = gpuHourPrice === undefined ? undefined : { amount: gpuHourPrice, currency };
  const counted = { ...days };
  for (const interval of intervals) {
    const minutes = sumsByMinute(observation, earlier, interval);
    const dateAt = (minute: number): string => localDate(interval.fromMs + minute * MINUTE_MS, timezone);
    // Midnight can fall inside an interval, in a zone whose offset is not a whole number of intervals.
    const dates = new Set([dateAt(0), dateAt(minutes.length - 1)]);
    for (const date of dates) {
      const ofDay = dates.size === 1 ? minutes : minutes.filter((_, minute) => dateAt(minute) === date);
      counted[date] = { ...addSums([counted[date] ?? {}, ...ofDay]), price };
    }
  }
  return counted;
}

/** A tick reads the pods just before it changes the floor, so what it finds stands for the interval that ends then. */
function intervalEndingAt(
  { target, autoscaler, nowMs }: Observation,
  { entries, lastTickMs }: Recent,
  entry: Entry,
): Interval[] {
  const { previous: floor = autoscaler.value ?? 0, running, ready } = entry;
  const toMs = tickOf(target, nowMs);
  if (lastTickMs === undefined || running === undefined || ready === undefined) return [];
  // A second run of the same tick adds nothing.
  if (entries.some((other) => other.running !== undefined && tickOf(target, other.timeMs) === toMs)) return [];
  const fromMs = Math.max(toMs - target.intervalMs, lastTickMs < toMs ? lastTickMs : -Infinity);
  const isObserved = target.observe || readOnlyReason(autoscaler, nowMs) !== undefined;
  return [{ fromMs, toMs, floor, running, ready, isObserved }];
}

function setupOf(autoscaler: Autoscaler, seenMs: number): EarlierSetup {
  const { maximum, live } = autoscaler;
  return {
    seenMs,
    minimum: userValueOf(autoscaler) ?? 0,
    maximum: Number.isFinite(maximum) ? maximum : undefined,
    scaling: live?.scaling ?? { metrics: [] },
  };
}

/** Adds a tick's entry, and adds each interval whose demand is now known to its day's totals. */
export function addTick(before: Recent, observation: Observation, entry: Entry): Recent {
  const { target, autoscaler, history, nowMs } = observation;
  const tickMs = tickOf(target, nowMs);
  const earlier = before.earlier ?? setupOf(autoscaler, entry.timeMs);
  const knownMs = history.demand ? sampleTime(history.demand, lastKnownIndex(history.demand, tickMs)) : -Infinity;
  const countUntilMs = target.demand ? Math.max(knownMs, tickMs - LONGEST_WAIT_MS) : tickMs;
  const intervals = [...before.uncounted, ...intervalEndingAt(observation, before, entry)];
  const due = intervals.filter(({ toMs }) => toMs <= countUntilMs);
  return {
    earlier,
    days: countIntervals(observation, earlier, before.days, due),
    entries: mergeEntries(before.entries, [entry]),
    uncounted: intervals.filter(({ toMs }) => toMs > countUntilMs),
    lastTickMs: tickMs,
  };
}
