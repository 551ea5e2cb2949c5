import type { Reason } from "../floor/reasons.ts";
import { inThePast, replay } from "../tick/replay.ts";
import { compare } from "./compare.ts";
import { obstacleTo } from "./evidence.ts";
import { replayRange } from "./range.ts";
import { type Backtest, backtestOf, type BacktestRequest, type Replayable } from "./result.ts";
import { scenarioOf } from "./scenario.ts";

const SHOWN_COVERAGES = [0.8, 0.9, 0.95, 0.99];

/** Backtests a target that is in no pool. `reasons` has the reason for Forewarm's floor at each tick. */
export function backtestAlone(observation: Replayable, request: BacktestRequest): Backtest & { reasons: Reason[] } {
  const { target, series } = observation;
  const range = replayRange([series], target, request.fromMs);
  const coverages = [...new Set([target.coverage, ...SHOWN_COVERAGES])];
  const past = inThePast(observation, series);
  // The variants are replayed side by side, so that they share each tick's forecast.
  const variants = coverages.map((coverage) => ({
    ...past,
    observation: { ...past.observation, target: { ...past.observation.target, coverage } },
  }));
  const floorsByCoverage = new Map(coverages.map((coverage): [number, number[]] => [coverage, []]));
  const reasons: Reason[] = [];
  for (const ticks of replay(variants, range)) {
    const { timeMs, decision } = ticks[0]!;
    reasons.push(decision.reason);
    coverages.forEach((coverage, index) => floorsByCoverage.get(coverage)!.push(ticks[index]!.decision.floor));
    request.onProgress?.(target.name, (timeMs - range.fromMs) / (range.toMs - range.fromMs));
  }
  const scenario = scenarioOf(observation, series, range, request.hpa);
  return { ...backtestOf(observation, scenario, compare(scenario, floorsByCoverage), obstacleTo(scenario)), reasons };
}
