import type { Backtest } from "../src/backtest/result.ts";
import { UNBOUNDED_SCALER } from "../src/floor/scaler.ts";
import { createForecaster } from "../src/forecast/forecaster.ts";
import type { DemoWeek } from "../src/report/demo-text.ts";
import { findClimbs, type TickFloor } from "../src/simulation/climbs.ts";
import { demoScenario } from "../src/simulation/demo-week.ts";
import { STOCK_HPA } from "../src/simulation/fleet.ts";
import { memoryCluster } from "../src/simulation/memory-cluster.ts";
import { loadByMinute, replay } from "../src/simulation/replay.ts";
import { forecastSettings } from "../src/target.ts";
import { backtestTarget } from "./backtest.ts";
import { run } from "./run.ts";
import type { Services } from "./services.ts";

const MAXIMUM_REPLICAS = 16;

/** The real run job, tick by tick through a generated working week. */
export async function demo(): Promise<{ week: DemoWeek; backtest: Backtest }> {
  const { target, series, week } = demoScenario();
  const forecaster = createForecaster(series, forecastSettings(target));
  const services: Services = {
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
  const floors = ticks.map(({ floor }) => floor);
  const course = replay(load, floors, target.intervalMs, fleet);
  const alone = replay(
    load,
    floors.map(() => 1),
    target.intervalMs,
    fleet,
  );
  const backtest = await backtestTarget(services, target, { fromMs: week.fromMs, hpa: {} }, week.toMs);
  return { week: { target, ticks, load, climbs: findClimbs(ticks, load, course, alone) }, backtest };
}
