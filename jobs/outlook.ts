import { tickOf } from "../src/tick/decide.ts";
import type { Outlook } from "../src/floor/forecast-claim.ts";
import type { Notice } from "../src/floor/reasons.ts";
import type { LiveScaler } from "../src/floor/autoscaler.ts";
import type { Forecaster } from "../src/forecast/contract.ts";
import { createForecaster } from "../src/forecast/forecaster.ts";
import { peakIn, type Series } from "../src/series.ts";
import { coveredRange, forecastSettings, isSized, leadMs, type Target } from "../src/target.ts";
import { isoTime } from "../src/time.ts";
import { noticeOf } from "../src/tick/each-target.ts";
import { gatherInputs, type Inputs } from "./inputs.ts";
import type { ReadingServices } from "../src/tick/services.ts";

export interface Reading extends Inputs {
  outlook: Outlook;
  forecaster?: Forecaster;
  errorRps?: number | undefined;
}

const NO_CAPACITY: Notice = {
  code: "no-capacity",
  message:
    "Capacity cannot be learned yet: that takes an hour of healthy traffic, and num_requests_running. Wait, or set capacity.",
};

export function outlookOf(forecaster: Forecaster, stepMs: number, tickMs: number, coverage?: number): Outlook {
  const forecast = forecaster.at(tickMs, coverage);
  if (forecast) return { kind: "forecast", forecast, stepMs };
  const message = `The history holds no usable sample in the weeks up to ${isoTime(tickMs)}.`;
  return { kind: "unavailable", cause: { code: "no-series", message } };
}

function latestError(forecaster: Forecaster, history: Series, target: Target, tickMs: number): number | undefined {
  const madeMs = tickOf(target, tickMs - leadMs(target) - target.intervalMs);
  const [expectedRps, actualRps] = [forecaster.at(madeMs)?.expectedRps, peakIn(history, coveredRange(target, madeMs))];
  return expectedRps === undefined || actualRps === undefined ? undefined : expectedRps - actualRps;
}

function forecastFrom(
  { target, history, trouble }: Inputs,
  tickMs: number,
  kept?: Forecaster,
): Pick<Reading, "outlook" | "forecaster" | "errorRps"> {
  if (!history) return { outlook: trouble ? { kind: "unavailable", cause: trouble } : { kind: "schedules-only" } };
  if (!isSized(target)) return { outlook: { kind: "unavailable", cause: trouble ?? NO_CAPACITY } };
  try {
    const forecaster = kept ?? createForecaster(history, forecastSettings(target));
    // First, since a forecaster goes forward cheaply and back only by a refit.
    const errorRps = kept ? undefined : latestError(forecaster, history, target, tickMs);
    const outage = trouble && {
      cause: trouble,
      previousReplicas: forecaster.at(tickMs - target.intervalMs)?.replicas ?? 0,
    };
    const outlook = outlookOf(forecaster, history.stepMs, tickMs);
    return { forecaster, errorRps, outlook: outlook.kind === "forecast" ? { ...outlook, outage } : outlook };
  } catch (error) {
    // Even a fault in the forecast must leave schedules and the last floor standing.
    return { outlook: { kind: "unavailable", cause: noticeOf(error) } };
  }
}

/** Reads the inputs and forecasts from them. */
export async function readOutlook(
  services: ReadingServices,
  written: Target,
  tickMs: number,
  scaler?: LiveScaler,
): Promise<Reading> {
  const inputs = await gatherInputs(services, written, tickMs, scaler);
  return { ...inputs, ...forecastFrom(inputs, tickMs, services.given?.forecaster) };
}
