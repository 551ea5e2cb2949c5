import { range } from "d3-array";
import { readOnlyReason } from "../floor/ownership.ts";
import { STEP_MS, valueAt } from "../learning/measurements.ts";
import { lastKnownIndex, sampleTime } from "../series.ts";
import { tickOf } from "../target.ts";
import type { Observation } from "../tick/types.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";
import { localDate } from "../wording.ts";
import { type EarlierRun, earlierRun, setupOf } from "./earlier.ts";
import { mergeEntries } from "./entries.ts";
import { addSums } from "./totals.ts";
import type { Days, Entry, Interval, Recent, Sums } from "./types.ts";

/** How long an interval waits for its demand to be read, as during a Prometheus outage. */
const LONGEST_WAIT_MS = HOUR_MS;
const HOURS_IN_A_MINUTE = MINUTE_MS / HOUR_MS;

/** vLLM's metrics show the replicas that served between two ticks. Without them, the count of ready pods is used. */
function readyAt({ history: { measurements } }: Observation, { ready }: Interval, timeMs: number): number {
  if (!measurements) return ready;
  const serving = valueAt(measurements, "replicas", Math.floor((timeMs - measurements.startMs) / STEP_MS));
  return Number.isNaN(serving) ? ready : serving;
}

function sumsByMinute(observation: Observation, earlier: EarlierRun, interval: Interval): Partial<Sums>[] {
  const { gpusPerReplica = 1, capacityRps = NaN } = observation.target;
  const simulated = earlier(observation.target.name, interval);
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

function countIntervals(observation: Observation, earlier: EarlierRun, days: Days, intervals: Interval[]): Days {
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
  const isObserved = target.observe || (autoscaler.blocked ?? readOnlyReason(autoscaler, nowMs)) !== undefined;
  return [{ fromMs, toMs, floor, running, ready, isObserved }];
}

/** Adds a tick's entry, and adds each interval whose demand is now known to its day's totals. */
export function addTick(before: Recent, observation: Observation, entry: Entry, inPool?: EarlierRun): Recent {
  const { target, history, nowMs } = observation;
  const tickMs = tickOf(target, nowMs);
  const earlier = before.earlier ?? setupOf(observation);
  const knownMs = history.demand ? sampleTime(history.demand, lastKnownIndex(history.demand, tickMs)) : -Infinity;
  const countUntilMs = target.demand ? Math.max(knownMs, tickMs - LONGEST_WAIT_MS) : tickMs;
  const intervals = [...before.uncounted, ...intervalEndingAt(observation, before, entry)];
  const due = intervals.filter(({ toMs }) => toMs <= countUntilMs);
  return {
    earlier,
    days: countIntervals(observation, inPool ?? earlierRun([{ observation, setup: earlier }]), before.days, due),
    entries: mergeEntries(before.entries, [entry]),
    uncounted: intervals.filter(({ toMs }) => toMs > countUntilMs),
    lastTickMs: tickMs,
  };
}
