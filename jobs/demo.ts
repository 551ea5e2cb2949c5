import type { Backtest } from "../src/backtest/result.ts";
import { UNBOUNDED_SCALER } from "../src/floor/autoscaler.ts";
import { createForecaster } from "../src/forecast/forecaster.ts";
import type { DayReport } from "../src/report/daily.ts";
import type { DemoWeek } from "../src/report/demo-text.ts";
import { findClimbs, type TickFloor } from "../src/demo/climbs.ts";
import { demoScenario } from "../src/demo/scenario.ts";
import { STOCK_HPA } from "../src/backtest/simulated-hpa.ts";
import { memoryCluster } from "../src/simulation/memory-cluster.ts";
import { loadByMinute, replay } from "../src/backtest/simulate.ts";
import { forecastSettings } from "../src/target.ts";
import { DAY_MS, HOUR_MS } from "../src/time.ts";
import { backtestTarget } from "./backtest.ts";
import { reportTarget } from "./report.ts";
import { run } from "./run.ts";
import type { RunServices } from "../src/tick/services.ts";

const MAXIMUM_REPLICAS = 16;
/** Thursday at 07:00, the day of the event. */
const REPORT_AT_MS = 3 * DAY_MS + 7 * HOUR_MS;

/** The real run job, tick by tick through a generated working week. */
export async function demo(): Promise<{ week: DemoWeek; backtest: Backtest; morning: () => Promise<DayReport> }> {
  const { target, series, week } = demoScenario();
  const forecaster = createForecaster(series, forecastSettings(target));
  const services: RunServices = {
    cluster: memoryCluster({ ...UNBOUNDED_SCALER, maximum: MAXIMUM_REPLICAS }),
    given: { series, notices: [], forecaster },
  };

  const ticks: TickFloor[] = [];
  for (let timeMs = week.fromMs; timeMs < week.toMs; timeMs += target.intervalMs) {
    const [result] = await run(services, [target], timeMs);
    if (result?.applied === undefined) throw new Error(result?.message);
    ticks.push({ timeMs, floor: result.applied, reason: result.reason });
  }

  const load = loadByMinute(series, target.capacityRps, week);
  const fleet = { hpa: STOCK_HPA, coldStartMs: target.coldStartMs, maximum: MAXIMUM_REPLICAS };
  const pace = { intervalMs: target.intervalMs, stepMs: series.stepMs };
  const floors = ticks.map(({ floor }) => floor);
  const course = replay(load, floors, pace, fleet);
  const alone = replay(
    load,
    floors.map(() => 1),
    pace,
    fleet,
  );
  const backtest = await backtestTarget(services, target, { fromMs: week.fromMs, hpa: {} }, week.toMs);
  const morning = (): Promise<DayReport> => reportTarget(services, target, week.fromMs + REPORT_AT_MS);
  return { week: { target, ticks, load, climbs: findClimbs(ticks, load, course, alone) }, backtest, morning };
}
