import { compare, type Scenario } from "../src/backtest/compare.ts";
import { modelHpa } from "../src/backtest/hpa-model.ts";
import type { Backtest } from "../src/backtest/result.ts";
import type { HpaModel } from "../src/backtest/simulated-hpa.ts";
import { judge } from "../src/backtest/verdict.ts";
import { TargetError } from "../src/errors.ts";
import { restingFloor } from "../src/floor/ownership.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { knownPart, sampleTime, type Series } from "../src/series.ts";
import { isSized, type TargetConfig, tickOf } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { observeReadOnly } from "../src/tick/observe.ts";
import { inThePast, replay } from "../src/tick/replay.ts";
import type { ReadingServices } from "../src/tick/services.ts";
import { DAY_MS, isoTime, type TimeRange } from "../src/time.ts";

export interface BacktestRequest {
  /** Default: after a week of history, or after half of it if it is shorter than two. */
  fromMs?: number | undefined;
  hpa: Partial<HpaModel>;
  onProgress?: (name: string, share: number) => void;
}

const SHOWN_COVERAGES = [0.8, 0.9, 0.95, 0.99];
const LEARNING_MS = 7 * DAY_MS;

function replayRange(series: Series, target: TargetConfig, wantedMs: number | undefined): TimeRange {
  const toMs = sampleTime(series, series.rates.length - 1);
  const earliestMs = wantedMs ?? series.startMs + Math.min(LEARNING_MS, (toMs - series.startMs) / 2);
  const fromMs = tickOf(target, earliestMs + target.intervalMs - 1);
  if (fromMs > series.startMs && fromMs + target.intervalMs <= toMs) return { fromMs, toMs };
  const history = `${isoTime(series.startMs)} to ${isoTime(toMs)}`;
  const message = `There is nothing to replay from ${isoTime(fromMs)}: the history runs from ${history}. Set --from inside it, with some history before it to learn from.`;
  throw new TargetError("no-forecast", message);
}

export async function backtestTarget(
  services: ReadingServices,
  config: TargetConfig,
  request: BacktestRequest,
  nowMs: number,
): Promise<Backtest> {
  const observation = await observeReadOnly(services, config, nowMs);
  const { target, autoscaler, notices, pods } = observation;
  const { demand: history, error, origins } = observation.history;
  if (!history || !isSized(target)) {
    throw new TargetError(
      error?.code ?? "no-forecast",
      error?.message ?? "A backtest needs model:, query: or --history.",
    );
  }
  const series = knownPart(history);
  const range = replayRange(series, target, request.fromMs);
  const { hpa, notices: doubts } = modelHpa(autoscaler.live?.scaling, target.capacityRps, request.hpa);

  const coverages = [...new Set([...SHOWN_COVERAGES, target.coverage])].toSorted((first, second) => first - second);
  const floorsByCoverage = new Map(coverages.map((coverage): [number, number[]] => [coverage, []]));
  const ticksMs: number[] = [];
  const past = inThePast(observation, series);
  const variants = coverages.map((coverage) => ({
    ...past,
    observation: { ...past.observation, target: { ...past.observation.target, coverage } },
  }));
  for (const ticks of replay(variants, range)) {
    const { timeMs } = ticks[0]!;
    ticksMs.push(timeMs);
    coverages.forEach((coverage, index) => floorsByCoverage.get(coverage)!.push(ticks[index]!.decision.floor));
    request.onProgress?.(target.name, (timeMs - range.fromMs) / (range.toMs - range.fromMs));
  }

  const resting = restingFloor(target, autoscaler);
  const scenario: Scenario = { target, series, range, ticksMs, hpa, resting, maximum: autoscaler.maximum };
  const comparison = compare(scenario, floorsByCoverage);
  const allNotices = [...autoscaler.notices, ...(error ? [error] : []), ...notices, ...doubts];
  return {
    ...scenario,
    ...comparison,
    name: target.name,
    status: "ok",
    origins: { ...origins, ...pods.origins },
    notices: allNotices,
    verdict: judge(scenario, comparison),
  };
}

/** What Forewarm would have cost and saved. Nothing is written. */
export function backtest(
  services: ReadingServices,
  targets: readonly TargetConfig[],
  request: BacktestRequest,
  nowMs: number,
): Promise<(Backtest | TargetResult)[]> {
  // One at a time: a replay holds the process for seconds, in which the others' requests would time out.
  return eachTarget(targets, (target) => backtestTarget(services, target, request, nowMs), 1);
}
