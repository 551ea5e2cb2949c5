import { backtestAlone } from "../src/backtest/alone.ts";
import type { FleetBacktest } from "../src/backtest/fleet.ts";
import { type Backtest, replayable } from "../src/backtest/result.ts";
import { STOCK_HPA } from "../src/backtest/simulation/hpa.ts";
import { findRaises, type Raise } from "../src/demo/raises.ts";
import { demoFleet, demoScenario } from "../src/demo/scenario.ts";
import type { Series } from "../src/series.ts";
import { memorySource } from "../src/sources/source.ts";
import { observe } from "../src/tick/observe.ts";
import type { ReadingServices } from "../src/tick/services.ts";
import { MINUTE_MS } from "../src/time.ts";
import { backtest } from "./backtest.ts";

export interface Demo {
  week: Backtest;
  raises: Raise[];
  fleet: FleetBacktest;
}

function servicesFor(histories: Iterable<[string, Series]>): ReadingServices {
  return { source: memorySource(new Map([...histories].map(([name, series]) => [name, { series, notices: [] }]))) };
}

/** Replays one model's generated week, and then a generated fleet in one pool, through the same stages as `run`. */
export async function demo(): Promise<Demo> {
  const { config, series, week: range } = demoScenario(MINUTE_MS);
  const observation = await observe(servicesFor([[config.name, series]]), config, range.toMs);
  const week = backtestAlone(replayable(observation), { fromMs: range.fromMs, hpa: STOCK_HPA });

  const pool = demoFleet();
  const request = { fromMs: pool.range.fromMs, hpa: STOCK_HPA };
  const fleet = await backtest(servicesFor(pool.histories), pool.configs, request, pool.range.toMs);
  return { week, raises: findRaises(week, week.reasons), fleet };
}
