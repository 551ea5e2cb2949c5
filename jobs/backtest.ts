import { type Arena, compare } from "../src/backtest/compare.ts";
import type { Backtest } from "../src/backtest/result.ts";
import { judge } from "../src/backtest/verdict.ts";
import { TargetError } from "../src/errors.ts";
import { tickOf } from "../src/tick/decide.ts";
import { userValueOf } from "../src/floor/ownership.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { knownPart, sampleTime, type Series } from "../src/series.ts";
import type { HpaModel } from "../src/backtest/simulated-hpa.ts";
import { modelHpa } from "../src/backtest/hpa-model.ts";
import { isSized, type Target } from "../src/target.ts";
import { DAY_MS, isoTime, type TimeRange } from "../src/time.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { gatherInputs } from "./inputs.ts";
import { lookAt } from "./look.ts";
import { replayDecisions } from "./replay-decisions.ts";
import type { ReadingServices } from "../src/tick/services.ts";

export interface BacktestRequest {
  /** Default: after a week of history, or after half of it if it is shorter than two. */
  fromMs?: number | undefined;
  hpa: Partial<HpaModel>;
  onProgress?: (name: string, share: number) => void;
}

const SHOWN_COVERAGES = [0.8, 0.9, 0.95, 0.99];
const LEARNING_MS = 7 * DAY_MS;

function replayRange(series: Series, target: Target, wantedMs: number | undefined): TimeRange {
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
  written: Target,
  request: BacktestRequest,
  nowMs: number,
): Promise<Backtest> {
  const { scaler, live } = await lookAt(services, written);
  const { target, history, trouble, notices, origins } = await gatherInputs(services, written, nowMs, live);
  if (!history || !isSized(target)) {
    throw new TargetError(
      trouble?.code ?? "no-forecast",
      trouble?.message ?? "A backtest needs model:, query: or --history.",
    );
  }
  const series = knownPart(history);
  const range = replayRange(series, target, request.fromMs);
  const { hpa, notices: doubts } = modelHpa(live?.reaction, target.capacityRps, request.hpa);

  const coverages = [...new Set([...SHOWN_COVERAGES, target.coverage])].toSorted((first, second) => first - second);
  const floorsByCoverage = new Map(coverages.map((coverage): [number, number[]] => [coverage, []]));
  const ticksMs: number[] = [];
  for (const { timeMs, floors } of replayDecisions({ target, series, scaler, range, coverages })) {
    ticksMs.push(timeMs);
    coverages.forEach((coverage, index) => floorsByCoverage.get(coverage)!.push(floors[index]!));
    request.onProgress?.(target.name, (timeMs - range.fromMs) / (range.toMs - range.fromMs));
  }

  const resting = Math.max(target.minReplicas, userValueOf(scaler) ?? 0);
  const arena: Arena = { target, series, range, ticksMs, hpa, resting, maximum: scaler.maximum };
  const comparison = compare(arena, floorsByCoverage);
  const allNotices = [...scaler.notices, ...(trouble ? [trouble] : []), ...notices, ...doubts];
  return {
    ...arena,
    ...comparison,
    name: target.name,
    status: "ok",
    origins,
    notices: allNotices,
    verdict: judge(arena, comparison),
  };
}

/** What Forewarm would have cost and saved. Nothing is written. */
export function backtest(
  services: ReadingServices,
  targets: readonly Target[],
  request: BacktestRequest,
  nowMs: number,
): Promise<(Backtest | TargetResult)[]> {
  // One at a time: a replay holds the process for seconds, in which the others' requests would time out.
  return eachTarget(targets, (target) => backtestTarget(services, target, request, nowMs), 1);
}
