import { plan } from "../../jobs/plan.ts";
import { UsageError } from "../../src/errors.ts";
import type { Plan } from "../../src/floor/result.ts";
import { planText } from "../../src/report/plan-text.ts";
import { sampleTime } from "../../src/series.ts";
import { isoTime } from "../../src/time.ts";
import { readTimeFlag } from "../flags.ts";
import type { SourceOptions } from "../options.ts";
import { printResults } from "../output.ts";
import { openSource } from "../source.ts";

function toJson(result: Plan): object {
  const { target: _target, history: _history, timeline, ...summary } = result;
  return {
    ...summary,
    timeline: timeline.map(({ timeMs, expectedRps = null, upperRps = null, floor, reason }) => ({
      time: isoTime(timeMs),
      expected: expectedRps,
      upper: upperRps,
      floor,
      reason,
    })),
  };
}

export async function planCommand(options: SourceOptions & { at?: string }): Promise<number> {
  const { services, targets, nowMs, fileSeries } = await openSource(options);
  const atMs = readTimeFlag("--at", options.at, targets[0]?.timezone ?? "UTC") ?? nowMs;
  if (fileSeries && atMs < sampleTime(fileSeries, 0)) {
    throw new UsageError(`--at: the history starts only at ${isoTime(sampleTime(fileSeries, 0))}; pick a later time.`);
  }
  const plans = await plan(services, targets, atMs);
  const withTimelines = plans.map((each) => ("timeline" in each ? each : { ...each, timeline: [] }));
  return printResults<Plan>(withTimelines, options, {
    isDone: (result) => "target" in result,
    text: planText,
    json: toJson,
  });
}
