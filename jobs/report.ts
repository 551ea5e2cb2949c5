import { sum } from "d3-array";
import { minutesUnderCapacity, previousDay, scoreForecasts, type Yesterday } from "../src/backtest/yesterday.ts";
import { tickOf } from "../src/tick/decide.ts";
import type { Scaler } from "../src/floor/autoscaler.ts";
import { dayQuantile, meanFloor } from "../src/sources/prometheus/survey.ts";
import type { DayReport, Reported } from "../src/report/daily.ts";
import { isSized, type Target } from "../src/target.ts";
import { HOUR_MS } from "../src/time.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { lookAt } from "./look.ts";
import { type Reading, readOutlook } from "./outlook.ts";
import { planFrom } from "./plan.ts";
import { replayDecisions } from "./replay-decisions.ts";
import type { ReadingServices } from "../src/tick/services.ts";

/** These round off the score, so one that cannot be read is left out. */
async function readRecorded(
  { prometheus }: ReadingServices,
  { target, trouble }: Reading,
  endMs: number,
): Promise<(number | undefined)[]> {
  const { demand, object, observe } = target;
  if (!prometheus || trouble) return [];
  const felt = (histogram: string) =>
    demand?.kind === "model" ? dayQuantile(prometheus, demand, histogram, 0.95, endMs) : undefined;
  const readings = [
    felt("time_to_first_token_seconds"),
    felt("request_queue_time_seconds"),
    object && !observe ? meanFloor(prometheus, object, demand, endMs) : undefined,
  ];
  return Promise.all(readings.map(async (reading) => reading?.catch(() => undefined)));
}

/** The forecast is a pure function of the samples before each tick, so a replay gives what was knowable then. */
async function scoreYesterday(
  services: ReadingServices,
  reading: Reading,
  scaler: Scaler,
  nowMs: number,
): Promise<Yesterday | undefined> {
  const { target, history: series, measurements } = reading;
  if (!series || !isSized(target)) return undefined;
  const range = previousDay(nowMs, target.timezone);
  const tickRange = { fromMs: tickOf(target, range.fromMs), toMs: tickOf(target, range.toMs) - target.intervalMs };
  const ticks = [...replayDecisions({ target, series, scaler, range: tickRange, coverages: [target.coverage] })];
  const forecasts = ticks.flatMap(({ outlooks: [outlook] }) =>
    outlook?.kind === "forecast" ? [outlook.forecast] : [],
  );
  const score = scoreForecasts(target, series, forecasts);
  if (!score) return undefined;
  const [firstTokenSeconds, queueSeconds, recordedFloor] = await readRecorded(services, reading, range.toMs);
  const floor = recordedFloor ?? sum(ticks, ({ floors }) => floors[0]) / ticks.length;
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

export async function reportTarget(services: ReadingServices, target: Target, nowMs: number): Promise<DayReport> {
  const { scaler, live } = await lookAt(services, target);
  const reading = await readOutlook(services, target, tickOf(target, nowMs), live);
  return { ...planFrom(reading, scaler, nowMs), yesterday: await scoreYesterday(services, reading, scaler, nowMs) };
}

/** Yesterday's score and the coming day's plan. */
export function report(services: ReadingServices, targets: readonly Target[], nowMs: number): Promise<Reported[]> {
  return eachTarget(targets, (target) => reportTarget(services, target, nowMs));
}
