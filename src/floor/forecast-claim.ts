import type { Forecast } from "../forecast/contract.ts";
import { coveredRange, type Target } from "../target.ts";
import { HOUR_MS, MINUTE_MS } from "../time.ts";
import { counted, dayAndTime, rate, span } from "../wording.ts";
import type { Claim, Notice } from "./reasons.ts";
import type { FloorRecord } from "./autoscaler.ts";

export interface Outage {
  cause: Notice;
  /** What the stored history gives for the tick before, to tell a surge from the season's own fall. */
  previousReplicas: number;
}

/** What a tick knows about demand. */
export type Outlook =
  /** With an outage, the forecast rests on stored history alone. */
  | { kind: "forecast"; forecast: Forecast; stepMs: number; outage?: Outage | undefined }
  | { kind: "unavailable"; cause: Notice }
  | { kind: "schedules-only" }
  /** History was not read, because a pin decides anyway. */
  | { kind: "not-asked" };

export interface DemandAssessment {
  claim?: Claim;
  memory: Pick<FloorRecord, "forecastFloor" | "loadReplicas" | "troubleSinceMs" | "excessReplicas">;
  notices: Notice[];
}

/** How long a floor may rest on history that has stopped coming. */
export const TROUBLE_LIMIT_MS = 24 * HOUR_MS;

/** The newest sample is often a step late, and some backends hide it, so that alone is no gap. */
export function hasGap(forecast: Forecast, stepMs: number): boolean {
  return forecast.timeMs - forecast.load.timeMs >= Math.max(2 * stepMs, 15 * MINUTE_MS);
}

function forecastClaim(target: Target, forecast: Forecast): Claim {
  const { replicas, cause, load } = forecast;
  const needs = counted(replicas, "replica");
  if (cause === "present-load") {
    return { replicas, reason: cause, message: `The present load of ${rate(load.rps)} needs ${needs}.` };
  }
  if (cause === "hold") {
    return { replicas, reason: cause, message: `Keeping ${needs}: demand is likely back before one could reload.` };
  }
  const isRoundedDown =
    replicas > 0 && Math.ceil(forecast.upperRps / (target.capacityRps ?? Infinity)) === replicas + 1;
  const until = dayAndTime(coveredRange(target, forecast.timeMs).toMs, target.timezone);
  const demand = `${rate(forecast.expectedRps)} is expected by ${until}, up to ${rate(forecast.upperRps)}`;
  return {
    replicas,
    reason: "forecast",
    message: `${demand}, which calls for ${needs}${isRoundedDown ? "; one more would hardly be used" : ""}.`,
  };
}

function shortHistory({ season, historyMs }: Forecast): Notice[] {
  if (season === "weekly") return [];
  const limit =
    season === "daily"
      ? "follows the daily pattern but cannot see a weekly one yet"
      : "can only follow the recent load";
  return [{ code: "short-history", message: `With ${span(historyMs)} of history, the forecast ${limit}.` }];
}

function silence({ models }: Forecast): Notice[] {
  if (models.includes("usual-day-through-outage")) {
    const message =
      "The usual traffic has stopped, so the usual replicas are kept for its return. If this is a day off, add it to holidays.";
    return [{ code: "traffic-stopped", message }];
  }
  const message = "The usual traffic has stayed away for 36 hours, so nothing is warmed until it returns.";
  return models.includes("retired") ? [{ code: "retired", message }] : [];
}

function noForecast(why: string, troubleSinceMs: number, notices: Notice[] = []): DemandAssessment {
  const message = `${why}, so only schedules and the resting floor apply until history comes back.`;
  return { memory: { troubleSinceMs }, notices: [...notices, { code: "no-forecast", message }] };
}

function expired(cause: Notice, troubleSinceMs: number, tickMs: number): DemandAssessment {
  return noForecast(`There has been no history for ${span(tickMs - troubleSinceMs)}`, troubleSinceMs, [cause]);
}

function fromForecast(target: Target, forecast: Forecast, stepMs: number): DemandAssessment {
  const claim = forecastClaim(target, forecast);
  const memory = { forecastFloor: forecast.replicas, loadReplicas: forecast.load.replicas };
  if (!hasGap(forecast, stepMs)) return { claim, memory, notices: [...shortHistory(forecast), ...silence(forecast)] };

  const troubleSinceMs = forecast.load.timeMs;
  const age = `The last sample is ${span(forecast.timeMs - troubleSinceMs)} old`;
  if (forecast.timeMs >= troubleSinceMs + TROUBLE_LIMIT_MS) return noForecast(age, troubleSinceMs);
  const until = dayAndTime(troubleSinceMs + TROUBLE_LIMIT_MS, target.timezone);
  const message = `${age}. The seasonal forecast goes on until ${until}; check that the pods are being scraped.`;
  return { claim, memory: { ...memory, troubleSinceMs }, notices: [{ code: "history-gap", message }] };
}

/**
 * The store is up to an hour old, so it may not know of a surge that the last run saw. What that run wanted beyond
 * the stored forecast is kept on top of it, up to that run's floor: it falls with the season, but not because of the outage.
 */
function fromStore(
  target: Target,
  stored: Forecast,
  { cause, previousReplicas }: Outage,
  record: FloorRecord | undefined,
): DemandAssessment {
  const { forecastFloor = 0, loadReplicas, troubleSinceMs = stored.load.timeMs } = record ?? {};
  if (stored.timeMs >= troubleSinceMs + TROUBLE_LIMIT_MS) return expired(cause, troubleSinceMs, stored.timeMs);
  const excessReplicas =
    record?.excessReplicas ?? Math.max(0, forecastFloor - Math.max(stored.replicas, previousReplicas));
  const replicas = Math.max(stored.replicas, Math.min(stored.replicas + excessReplicas, forecastFloor));
  const until = dayAndTime(troubleSinceMs + TROUBLE_LIMIT_MS, target.timezone);
  const message = `Stored history calls for ${counted(replicas, "replica")}, and is followed until ${until}.`;
  return {
    claim: { replicas, reason: "forecast", message },
    memory: { forecastFloor, loadReplicas, troubleSinceMs, excessReplicas },
    notices: [cause],
  };
}

function fromMemory(target: Target, cause: Notice, record: FloorRecord | undefined, tickMs: number): DemandAssessment {
  const { forecastFloor, loadReplicas, troubleSinceMs = tickMs } = record ?? {};
  // A new model that has had too little traffic is not failing.
  if (cause.code === "no-capacity" && forecastFloor === undefined) return { memory: {}, notices: [cause] };
  const untilMs = troubleSinceMs + TROUBLE_LIMIT_MS;
  if (tickMs >= untilMs) return expired(cause, troubleSinceMs, tickMs);
  if (forecastFloor === undefined) return noForecast("There is no earlier forecast to hold", troubleSinceMs, [cause]);
  const message = `With no history, the last forecast floor is held until ${dayAndTime(untilMs, target.timezone)}.`;
  return {
    claim: { replicas: forecastFloor, reason: "last-forecast", message },
    memory: { forecastFloor, loadReplicas, troubleSinceMs },
    notices: [cause],
  };
}

/** The forecast's claim on the floor. Missing history is never read as zero traffic, nor trusted for ever. */
export function assessDemand(
  target: Target,
  outlook: Outlook,
  record: FloorRecord | undefined,
  tickMs: number,
): DemandAssessment {
  switch (outlook.kind) {
    case "forecast":
      return outlook.outage
        ? fromStore(target, outlook.forecast, outlook.outage, record)
        : fromForecast(target, outlook.forecast, outlook.stepMs);
    case "unavailable":
      return fromMemory(target, outlook.cause, record, tickMs);
    case "schedules-only":
      return { memory: {}, notices: [] };
    case "not-asked":
      return { memory: record ?? {}, notices: [] };
  }
}

/** The replicas that the load needs now, if a fresh sample shows it. */
export function presentLoad(outlook: Outlook): number | undefined {
  if (outlook.kind !== "forecast" || outlook.outage || hasGap(outlook.forecast, outlook.stepMs)) return undefined;
  return outlook.forecast.load.replicas;
}
