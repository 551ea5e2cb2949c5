import { decide } from "../src/tick/decide.ts";
import type { Outlook } from "../src/floor/forecast-claim.ts";
import { userValueOf } from "../src/floor/ownership.ts";
import { afterChange, type Scaler } from "../src/floor/autoscaler.ts";
import { createForecaster } from "../src/forecast/forecaster.ts";
import type { Series } from "../src/series.ts";
import { forecastSettings, type SizedTarget } from "../src/target.ts";
import type { TimeRange } from "../src/time.ts";
import { outlookOf } from "./outlook.ts";

interface Replay {
  target: SizedTarget;
  series: Series;
  scaler: Scaler;
  range: TimeRange;
  coverages: number[];
}

/** One entry for each coverage. */
export interface ReplayedTick {
  timeMs: number;
  outlooks: Outlook[];
  floors: number[];
}

/** The production forecast and decision at each past tick, both ends included, on only what was known by then. */
export function* replayDecisions({ target, series, scaler, range, coverages }: Replay): Generator<ReplayedTick> {
  const forecaster = createForecaster(series, forecastSettings(target));
  const patching = { ...target, observe: false };
  const untouched: Scaler = { value: userValueOf(scaler), lowest: scaler.lowest, maximum: scaler.maximum, notices: [] };
  const scalers = coverages.map(() => untouched);
  for (let timeMs = range.fromMs; timeMs <= range.toMs; timeMs += target.intervalMs) {
    const outlooks = coverages.map((coverage) => outlookOf(forecaster, series.stepMs, timeMs, coverage));
    const floors = outlooks.map((outlook, index) => {
      const { floor, change } = decide({ target: patching, scaler: scalers[index]!, outlook, nowMs: timeMs });
      scalers[index] = afterChange(scalers[index]!, change);
      return floor;
    });
    yield { timeMs, outlooks, floors };
  }
}
