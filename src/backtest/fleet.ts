import type { TargetResult } from "../floor/result.ts";
import type { PoolBacktest } from "./pool/backtest.ts";
import type { Backtest } from "./result.ts";
import { type Totals, totalsOf } from "./totals.ts";

/** The backtests of several targets. */
export interface FleetBacktest {
  /** In the order of the config. A target that failed has a plain result. */
  results: (Backtest | TargetResult)[];
  pools: PoolBacktest[];
}

export function isBacktest(result: Backtest | TargetResult): result is Backtest {
  return "verdict" in result;
}

export function fleetTotals(backtests: readonly Backtest[]): { today: Totals; advised: Totals } {
  const total = (key: "today" | "advised"): Totals =>
    totalsOf(
      backtests,
      backtests.map((backtest) => backtest[key]),
    );
  return { today: total("today"), advised: total("advised") };
}
