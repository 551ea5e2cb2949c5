import { loadByMinute, simulate } from "../src/backtest/simulate.ts";
import { STOCK_HPA } from "../src/backtest/simulated-hpa.ts";
import type { Backtest } from "../src/backtest/result.ts";
import { findClimbs } from "../src/demo/climbs.ts";
import { demoScenario } from "../src/demo/scenario.ts";
import type { DayReport } from "../src/report/daily.ts";
import type { DemoWeek } from "../src/report/demo-text.ts";
import { memorySource } from "../src/sources/source.ts";
import { observe } from "../src/tick/observe.ts";
import { inThePast, replay } from "../src/tick/replay.ts";
import { DAY_MS, HOUR_MS } from "../src/time.ts";
import { backtestTarget } from "./backtest.ts";
import { reportTarget } from "./report.ts";

/** Thursday at 07:00, the day of the event. */
const REPORT_AT_MS = 3 * DAY_MS + 7 * HOUR_MS;

/** Replays a generated working week through the same stages as `run`. */
export async function demo(): Promise<{ week: DemoWeek; backtest: Backtest; morning: () => Promise<DayReport> }> {
  const { config, series, week } = demoScenario();
  const services = { source: memorySource(new Map([[config.name, { series, notices: [] }]])) };
  const backtest = await backtestTarget(services, config, { fromMs: week.fromMs, hpa: {} }, week.toMs);
  const { target } = backtest;
  const past = inThePast(await observe(services, config, week.toMs), series);
  const replayed = [...replay([past], { ...week, toMs: week.toMs - 1 })].flat();
  const ticks = replayed.map(({ timeMs, decision: { floor, reason } }) => ({ timeMs, floor, reason }));

  const load = loadByMinute(series, target.capacityRps, week);
  const settings = { hpa: STOCK_HPA, coldStartMs: target.coldStartMs, maximum: Infinity };
  const pace = { intervalMs: target.intervalMs, stepMs: series.stepMs };
  const withFloor = simulate(
    load,
    ticks.map(({ floor }) => floor),
    pace,
    settings,
  );
  const alone = simulate(
    load,
    ticks.map(() => 1),
    pace,
    settings,
  );
  const morning = (): Promise<DayReport> => reportTarget(services, config, week.fromMs + REPORT_AT_MS);
  return { week: { target, ticks, load, climbs: findClimbs(ticks, load, withFloor, alone) }, backtest, morning };
}
