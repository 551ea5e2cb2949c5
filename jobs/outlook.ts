import type { Outlook } from "../src/floor/demand.ts";
import type { Notice } from "../src/floor/reasons.ts";
import type { LiveScaler } from "../src/floor/scaler.ts";
import type { Forecaster } from "../src/forecast/contract.ts";
import { createForecaster } from "../src/forecast/forecaster.ts";
import { forecastSettings, type Target } from "../src/target.ts";
import { isoTime } from "../src/time.ts";
import { noticeOf } from "./each-target.ts";
import type { ForecastServices } from "./services.ts";

export interface Reading {
  outlook: Outlook;
  forecaster?: Forecaster;
  notices: Notice[];
}

export function outlookOf(forecaster: Forecaster, stepMs: number, tickMs: number, coverage?: number): Outlook {
  const forecast = forecaster.at(tickMs, coverage);
  if (forecast) return { kind: "forecast", forecast, stepMs };
  const message = `The history holds no usable sample in the 8 weeks up to ${isoTime(tickMs)}.`;
  return { kind: "unavailable", cause: { code: "no-series", message } };
}

/** Reads history and forecasts. Whatever goes wrong here, schedules and the last forecast floor go on. */
export async function readOutlook(
  services: ForecastServices,
  target: Target,
  tickMs: number,
  scaler?: LiveScaler,
): Promise<Reading> {
  if (!target.demand || target.capacityRps === undefined) return { outlook: { kind: "schedules-only" }, notices: [] };
  try {
    const { series, notices } = await services.history(target, tickMs, scaler);
    const forecaster = (services.createForecaster ?? createForecaster)(
      series,
      forecastSettings(target, target.capacityRps),
    );
    return { outlook: outlookOf(forecaster, series.stepMs, tickMs), forecaster, notices };
  } catch (error) {
    return { outlook: { kind: "unavailable", cause: noticeOf(error) }, notices: [] };
  }
}
