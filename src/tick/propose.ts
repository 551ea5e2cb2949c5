import { claimFromForecast, claimInOutage, claimWithoutHistory } from "../floor/forecast-claim.ts";
import { size } from "../forecast/sizing.ts";
import { isSized, tickOf } from "../target.ts";
import type { Situation } from "./decide.ts";
import type { Forecast, Proposal } from "./types.ts";

/** Turns a forecast into replicas. Missing history is never read as zero traffic. */
export function propose({ target, autoscaler: { state }, nowMs }: Situation, forecast: Forecast): Proposal {
  if (forecast.kind === "unavailable") return claimWithoutHistory(target, forecast.cause, state, tickOf(target, nowMs));
  if (forecast.kind === "skipped") return { state: state ?? {}, notices: [] };
  if (forecast.kind === "schedules-only" || !isSized(target)) return { state: {}, notices: [] };
  const { demand, outage } = forecast;
  const sizing = size(demand, target);
  const usualBefore = outage?.previous ? size(outage.previous, target).replicas : 0;
  const proposal = outage
    ? claimInOutage(demand, { cause: outage.cause, usual: sizing.replicas, usualBefore }, state)
    : claimFromForecast(target, demand, sizing);
  return { ...proposal, upperRps: sizing.upperRps };
}
