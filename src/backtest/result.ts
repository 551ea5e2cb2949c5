import { TargetError } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { Origins } from "../learning/learn.ts";
import { knownPart, type Series } from "../series.ts";
import { isSized, type SizedTarget } from "../target.ts";
import type { Observation } from "../tick/types.ts";
import type { Comparison } from "./compare.ts";
import type { HpaOverrides } from "./read-hpa.ts";
import type { Scenario } from "./scenario.ts";
import { type Verdict, verdictFor } from "./verdict.ts";

export interface BacktestRequest {
  /** Default: after a week of history, or after half of it if it is shorter than two weeks. */
  fromMs?: number | undefined;
  hpa: HpaOverrides;
  onProgress?: ((name: string, share: number) => void) | undefined;
}

/** An observation that has what a backtest needs. */
export type Replayable = Observation & { target: SizedTarget; series: Series };

export interface Backtest extends Scenario, Comparison {
  name: string;
  status: "ok";
  notices: Notice[];
  origins: Origins;
  verdict: Verdict;
}

export function replayable(observation: Observation): Replayable {
  const { target, history } = observation;
  if (history.demand && isSized(target)) return { ...observation, target, series: knownPart(history.demand) };
  if (history.error) throw new TargetError(history.error.code, history.error.message);
  const message = history.demand
    ? "Capacity cannot be learned from this history yet. Set capacity, or add --capacity."
    : "A backtest needs history. Set model or query, or add --history.";
  throw new TargetError("no-forecast", message);
}

function notModelled({ problems }: Scenario): Notice[] {
  if (problems.length === 0) return [];
  const message =
    `The autoscaler cannot be modelled: ${problems.join("; ")}. The figures are for a stand-in, so they are rough. ` +
    "If you know how it behaves, describe it with --hpa-kind and --hpa-target.";
  return [{ code: "hpa-not-modelled", message }];
}

export function backtestOf(
  { autoscaler, history, notices, pods }: Observation,
  scenario: Scenario,
  comparison: Comparison,
  obstacle: string | undefined,
): Backtest {
  return {
    ...scenario,
    ...comparison,
    name: scenario.target.name,
    status: "ok",
    origins: { ...history.origins, ...pods.origins },
    notices: [...autoscaler.notices, ...(history.error ? [history.error] : []), ...notices, ...notModelled(scenario)],
    verdict: verdictFor(scenario, comparison, obstacle),
  };
}
