import type { DemandForecast } from "../forecast/contract.ts";
import type { Size } from "../forecast/sizing.ts";
import { coveredRange, type SizedTarget, type Target } from "../target.ts";
import type { Proposal } from "../tick/types.ts";
import { HOUR_MS } from "../time.ts";
import { counted, dayAndTime, rate, span } from "../wording.ts";
import type { FloorState } from "./autoscaler.ts";
import type { Claim, Notice } from "./reasons.ts";

interface SizedOutage {
  cause: Notice;
  /** The replicas that stored history asks for at this tick, and at the tick before. */
  usual: number;
  usualBefore: number;
}

/** How long a floor may depend on history that has stopped arriving. */
export const TROUBLE_LIMIT_MS = 24 * HOUR_MS;

function describe(target: SizedTarget, forecast: DemandForecast, { replicas, cause, upperRps }: Size): Claim {
  const needs = counted(replicas, "replica");
  if (cause === "present-load") {
    return { replicas, reason: cause, message: `The present load of ${rate(forecast.load.rps)} needs ${needs}.` };
  }
  if (cause === "hold") {
    return {
      replicas,
      reason: cause,
      message: `Keeping ${needs}, because demand may return before a new one could start.`,
    };
  }
  const isRoundedDown = replicas > 0 && Math.ceil(upperRps / target.capacityRps) === replicas + 1;
  const until = dayAndTime(coveredRange(target, forecast.timeMs).toMs, target.timezone);
  const demand = `Demand is expected to reach ${rate(forecast.expectedRps)} by ${until}, and may reach ${rate(upperRps)}`;
  return {
    replicas,
    reason: "forecast",
    message: `${demand}. That needs ${needs}${isRoundedDown ? "; one more would hardly be used" : ""}.`,
  };
}

function shortHistory({ season, historyMs }: DemandForecast): Notice[] {
  if (season === "weekly") return [];
  const limit =
    season === "daily"
      ? "follows the daily pattern but cannot see a weekly one yet"
      : "can only follow the recent load";
  return [{ code: "short-history", message: `With ${span(historyMs)} of history, the forecast ${limit}.` }];
}

function silence({ models }: DemandForecast): Notice[] {
  if (models.includes("usual-day-through-outage")) {
    const message =
      "The usual traffic has stopped. The usual replicas are kept in case it returns. If this is a day off, add it to holidays.";
    return [{ code: "traffic-stopped", message }];
  }
  const message = "There has been no traffic for 36 hours or more, so no replicas are started until it returns.";
  return models.includes("retired") ? [{ code: "retired", message }] : [];
}

function noForecast(why: string, troubleSinceMs: number, notices: Notice[] = []): Proposal {
  const message = `${why}, so only schedules and the resting floor apply until history comes back.`;
  return { state: { troubleSinceMs }, notices: [...notices, { code: "no-forecast", message }] };
}

function expired(cause: Notice, troubleSinceMs: number, tickMs: number): Proposal {
  return noForecast(`There has been no history for ${span(tickMs - troubleSinceMs)}`, troubleSinceMs, [cause]);
}

export function claimFromForecast(target: SizedTarget, forecast: DemandForecast, sized: Size): Proposal {
  const claim = describe(target, forecast, sized);
  const state = { forecastFloor: sized.replicas, loadReplicas: sized.loadReplicas };
  if (!forecast.hasGap) return { claim, state, notices: [...shortHistory(forecast), ...silence(forecast)] };
  const troubleSinceMs = forecast.load.timeMs;
  const age = `The last sample is ${span(forecast.timeMs - troubleSinceMs)} old`;
  if (forecast.timeMs >= troubleSinceMs + TROUBLE_LIMIT_MS) return noForecast(age, troubleSinceMs);
  const until = dayAndTime(troubleSinceMs + TROUBLE_LIMIT_MS, target.timezone);
  const message = `${age}. The seasonal forecast is used until ${until}. Check that the pods are being scraped.`;
  return { claim, state: { ...state, troubleSinceMs }, notices: [{ code: "history-gap", message }] };
}

/**
 * The store is up to an hour old, so it may lack a surge that the last run saw. The replicas that the last run wanted
 * above the stored forecast are added to it, up to that run's floor. So the outage itself never lowers the floor.
 */
export function claimInOutage(
  target: SizedTarget,
  stored: DemandForecast,
  { cause, usual, usualBefore }: SizedOutage,
  state: FloorState | undefined,
): Proposal {
  const { forecastFloor = 0, loadReplicas, troubleSinceMs = stored.load.timeMs } = state ?? {};
  if (stored.timeMs >= troubleSinceMs + TROUBLE_LIMIT_MS) return expired(cause, troubleSinceMs, stored.timeMs);

  const excessReplicas = state?.excessReplicas ?? Math.max(0, forecastFloor - Math.max(usual, usualBefore));
  const replicas = Math.max(usual, Math.min(usual + excessReplicas, forecastFloor));
  const until = dayAndTime(troubleSinceMs + TROUBLE_LIMIT_MS, target.timezone);
  const message = `The forecast from stored history needs ${counted(replicas, "replica")}. It is used until ${until}.`;
  return {
    claim: { replicas, reason: "forecast", message },
    state: { forecastFloor, loadReplicas, troubleSinceMs, excessReplicas },
    notices: [cause],
  };
}

export function claimWithoutHistory(
  target: Target,
  cause: Notice,
  state: FloorState | undefined,
  tickMs: number,
): Proposal {
  const { forecastFloor, loadReplicas, troubleSinceMs = tickMs } = state ?? {};
  // A new model that has had too little traffic is not failing.
  if (cause.code === "no-capacity" && forecastFloor === undefined) return { state: {}, notices: [cause] };
  const untilMs = troubleSinceMs + TROUBLE_LIMIT_MS;
  if (tickMs >= untilMs) return expired(cause, troubleSinceMs, tickMs);
  if (forecastFloor === undefined) return noForecast("There is no earlier forecast to hold", troubleSinceMs, [cause]);
  const message = `With no history, the last forecast floor is held until ${dayAndTime(untilMs, target.timezone)}.`;
  return {
    claim: { replicas: forecastFloor, reason: "last-forecast", message },
    state: { forecastFloor, loadReplicas, troubleSinceMs },
    notices: [cause],
  };
}
