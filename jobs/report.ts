import { sum } from "d3-array";
import { minutesUnderCapacity, previousDay, scoreForecasts, type Yesterday } from "../src/backtest/yesterday.ts";
import type { DayReport, Reported } from "../src/report/daily.ts";
import type { VllmMetric } from "../src/sources/prometheus/metrics.ts";
import { dayQuantile, meanFloor } from "../src/sources/prometheus/survey.ts";
import { isSized, type TargetConfig, tickOf } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { observeReadOnly } from "../src/tick/observe.ts";
import { planDay } from "../src/tick/plan.ts";
import { inThePast, replay } from "../src/tick/replay.ts";
import type { ReadingServices } from "../src/tick/services.ts";
import type { Observation } from "../src/tick/types.ts";
import { HOUR_MS } from "../src/time.ts";

/** These round off the score, so one that cannot be read is left out. */
async function readRecorded(
  { prometheus }: ReadingServices,
  { target, history: { error, series } }: Observation,
  endMs: number,
): Promise<(number | undefined)[]> {
  const { demand, object, observe } = target;
  if (!prometheus || error) return [];
  const latency = (histogram: VllmMetric) => series && dayQuantile(prometheus, series, histogram, 0.95, endMs);
  const readings = [
    latency("firstTokenSeconds"),
    latency("queueSeconds"),
    object && !observe ? meanFloor(prometheus, object, demand, endMs) : undefined,
  ];
  return Promise.all(readings.map(async (reading) => reading?.catch(() => undefined)));
}

/** The forecast is a pure function of the samples before each tick, so a replay gives what was knowable then. */
async function scoreYesterday(services: ReadingServices, observation: Observation): Promise<Yesterday | undefined> {
  const { target, nowMs } = observation;
  const { demand: series, measurements } = observation.history;
  if (!series || !isSized(target)) return undefined;
  const range = previousDay(nowMs, target.timezone);
  const tickRange = { fromMs: tickOf(target, range.fromMs), toMs: tickOf(target, range.toMs) - target.intervalMs };
  const ticks = [...replay([inThePast(observation, series)], tickRange)].flat();
  const forecasts = ticks.flatMap(({ timeMs, forecast, proposal: { upperRps = 0 } }) =>
    forecast.kind === "forecast" ? [{ timeMs, expectedRps: forecast.demand.expectedRps, upperRps }] : [],
  );
  const score = scoreForecasts(target, series, forecasts);
  if (!score) return undefined;
  const [firstTokenSeconds, queueSeconds, recordedFloor] = await readRecorded(services, observation, range.toMs);
  const floor = recordedFloor ?? sum(ticks, ({ decision }) => decision.floor) / ticks.length;
  return {
    ...score,
    range,
    minutesShort: minutesUnderCapacity(target, series, measurements, range),
    firstTokenSeconds,
    queueSeconds,
    floorReplicaHours: (floor * (range.toMs - range.fromMs)) / HOUR_MS,
    isReplayed: recordedFloor === undefined,
  };
}

export async function reportTarget(services: ReadingServices, target: TargetConfig, nowMs: number): Promise<DayReport> {
  const observation = await observeReadOnly(services, target, nowMs);
  return { ...planDay(observation), yesterday: await scoreYesterday(services, observation) };
}

/** Yesterday's score and the coming day's plan. */
export function report(
  services: ReadingServices,
  targets: readonly TargetConfig[],
  nowMs: number,
): Promise<Reported[]> {
  return eachTarget(targets, (target) => reportTarget(services, target, nowMs));
}
