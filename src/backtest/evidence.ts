import { count } from "d3-array";
import { indexAt } from "../series.ts";
import { pastForecasts } from "../tick/forecast.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../time.ts";
import { span, wholePercent } from "../wording.ts";
import type { Scenario } from "./scenario.ts";
import { resolutionMs } from "./simulation/traffic.ts";

// How far the history of a backtest can be trusted.

/** A little under a day and a week, so that a few missing samples do not matter. */
const LEAST_HISTORY_MS = 0.9 * DAY_MS;
const GOOD_HISTORY_MS = 0.9 * 7 * DAY_MS;

function knownHistory({ range, series, traffic }: Scenario): { replayedMs: number; learnedMs: number } {
  const before = series.rates.subarray(0, Math.max(0, indexAt(series, range.fromMs) + 1));
  return { replayedMs: count(traffic.demand) * MINUTE_MS, learnedMs: count(before) * series.stepMs };
}

/** Whether any of the replayed samples covers more than a minute. */
export function isCoarse({ series, range }: Scenario): boolean {
  return resolutionMs(series, range.fromMs) > MINUTE_MS;
}

/** Why no advice can be given, if that is so. */
export function obstacleTo(scenario: Scenario): string | undefined {
  const { replayedMs, learnedMs } = knownHistory(scenario);
  if (Math.min(replayedMs, learnedMs) < LEAST_HISTORY_MS)
    return "There is too little history to give advice. That needs one day to learn from and one day to replay.";
  if (scenario.traffic.demand.some((demand) => demand > 0)) return undefined;
  return "There was no traffic in the replayed time. Check the query or the file.";
}

export function coarseWarning(scenario: Scenario): string[] {
  if (!isCoarse(scenario)) return [];
  const { target, series, range } = scenario;
  const first = pastForecasts(target, series)(range.fromMs);
  const allowance =
    first.kind === "forecast"
      ? ` Forewarm adds ${wholePercent(first.demand.burstAllowance)} to its forecast for them.`
      : "";
  return [
    `The history is coarse: each sample is the mean of ${span(resolutionMs(series, range.fromMs))}, which hides short bursts.${allowance}`,
    "More requests would be late than shown, so a higher HPA threshold is not advised. One-minute history gives full advice.",
  ];
}

/** The simulation queues all demand above capacity, which real replicas may have served. */
export function lowerBoundWarning(scenarios: readonly Scenario[]): string[] {
  const names = scenarios.filter(({ target }) => target.provenReplicas !== undefined).map(({ target }) => target.name);
  if (names.length === 0) return [];
  return [
    `The learned capacity of ${names.join(", ")} is only a lower bound, so fewer requests may have been late than shown. ` +
      "Set capacity from a load test before you pay for more replicas.",
  ];
}

export function basisOf(scenario: Scenario): string {
  const { replayedMs, learnedMs } = knownHistory(scenario);
  const unknownMs = scenario.traffic.demand.length * MINUTE_MS - replayedMs;
  return [
    `This is based on ${span(replayedMs)} of replayed traffic, after ${span(learnedMs)} to learn from.`,
    ...(Math.min(replayedMs, learnedMs) < GOOD_HISTORY_MS ? ["At least a week of each would be more reliable."] : []),
    ...(unknownMs > HOUR_MS
      ? [`The ${span(unknownMs)} with no samples are left out of GPU-hours and late requests.`]
      : []),
  ].join(" ");
}
