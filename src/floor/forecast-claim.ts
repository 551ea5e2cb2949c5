import { greatest } from "d3-array";
import type { DemandForecast } from "../forecast/contract.ts";
import type { Size } from "../forecast/sizing.ts";
import { coveredRange, type SizedTarget, type Target } from "../target.ts";
import type { Proposal } from "../tick/types.ts";
import { HOUR_MS, type TimeRange } from "../time.ts";
import { counted, dayAndTime, figure, rate, span } from "../wording.ts";
import type { FloorState } from "./autoscaler.ts";
import type { Claim, Notice } from "./reasons.ts";

interface SizedOutage {
  cause: Notice;
  /** The replicas that stored history asks for at this tick, and at the tick before. */
  usual: number;
  usualBefore: number;
}

/** A target fails when its history has been missing for this long. */
export const TROUBLE_LIMIT_MS = 24 * HOUR_MS;

/** Of events that overlap, the highest counts. */
function announced({ events }: Target, { fromMs, toMs }: TimeRange): string {
  const during = events.filter((event) => event.fromMs < toMs && event.toMs > fromMs);
  const event = greatest(during, ({ traffic }) => traffic ?? NaN);
  return event ? ` The event "${event.name}" announces ${figure(event.traffic!)} times the usual traffic.` : "";
}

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
  const covered = coveredRange(target, forecast.timeMs);
  const until = dayAndTime(covered.toMs, target.timezone);
  const demand = `Demand is expected to reach ${rate(forecast.expectedRps)} by ${until}, and may reach ${rate(upperRps)}`;
  return {
    replicas,
    reason: "forecast",
    message: `${demand}. That needs ${needs}${isRoundedDown ? "; one more would hardly be used" : ""}.${announced(target, covered)}`,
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
  const message =
    "The usual traffic has been absent for more than a day. Replicas are started only briefly, at the times when it used to rise.";
  return models.includes("retired") ? [{ code: "retired", message }] : [];
}

/** The floor is still set after the limit, but the target fails so that someone looks at it. */
function overdue(troubleSinceMs: number, tickMs: number, effect: string): Notice[] {
  if (tickMs < troubleSinceMs + TROUBLE_LIMIT_MS) return [];
  const message = `There has been no new history for ${span(tickMs - troubleSinceMs)}. ${effect} Fix the source of history, or run \`forewarm doctor\`.`;
  return [{ code: "no-forecast", message }];
}

const FOLLOWS_PATTERN = "The floor follows the last known pattern, which may be out of date.";

export function claimFromForecast(target: SizedTarget, forecast: DemandForecast, sized: Size): Proposal {
  const claim = describe(target, forecast, sized);
  const state = { forecastFloor: sized.replicas, loadReplicas: sized.loadReplicas };
  if (!forecast.hasGap) return { claim, state, notices: [...shortHistory(forecast), ...silence(forecast)] };
  const troubleSinceMs = forecast.load.timeMs;
  const age = `The last sample is ${span(forecast.timeMs - troubleSinceMs)} old`;
  const message = `${age}, so the floor follows the seasonal forecast. Check that the pods are being scraped.`;
  const notices: Notice[] = [
    { code: "history-gap", message },
    ...overdue(troubleSinceMs, forecast.timeMs, FOLLOWS_PATTERN),
  ];
  return { claim, state: { ...state, troubleSinceMs }, notices };
}

/**
 * The store is up to an hour old, so it may lack a surge that the last run saw. The replicas that the last run wanted
 * above the stored forecast are added to it, up to that run's floor. So the outage itself does not lower the
 * floor. After a day, only the stored forecast is followed.
 */
export function claimInOutage(
  stored: DemandForecast,
  { cause, usual, usualBefore }: SizedOutage,
  state: FloorState | undefined,
): Proposal {
  const { forecastFloor = 0, loadReplicas, troubleSinceMs = stored.load.timeMs } = state ?? {};
  const late = overdue(troubleSinceMs, stored.timeMs, FOLLOWS_PATTERN);

  const excessReplicas =
    late.length > 0 ? 0 : (state?.excessReplicas ?? Math.max(0, forecastFloor - Math.max(usual, usualBefore)));
  const replicas = Math.max(usual, Math.min(usual + excessReplicas, forecastFloor));

  const message = `The forecast from stored history needs ${counted(replicas, "replica")}.`;
  return {
    claim: { replicas, reason: "forecast", message },
    state: { forecastFloor, loadReplicas, troubleSinceMs, excessReplicas },
    notices: [cause, ...late],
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
  if (forecastFloor === undefined) {
    const message = "There is no history and no earlier forecast, so only schedules and the resting floor apply.";
    return { state: { troubleSinceMs }, notices: [cause, { code: "no-forecast", message }] };
  }
  // The floor cannot be held for ever. It falls over a second day, slowly enough for the HPA to take over.
  const share = Math.min(1, Math.max(0, 2 - (tickMs - troubleSinceMs) / TROUBLE_LIMIT_MS));
  const replicas = Math.ceil(share * forecastFloor);
  const message = `With no history, the last forecast floor is held until ${dayAndTime(troubleSinceMs + TROUBLE_LIMIT_MS, target.timezone)}, and then lowered gradually over a day.`;
  return {
    claim: { replicas, reason: "last-forecast", message },
    state: { forecastFloor, loadReplicas: loadReplicas && Math.min(loadReplicas, replicas), troubleSinceMs },
    notices: [cause, ...overdue(troubleSinceMs, tickMs, "Nothing is stored, so the floor is being lowered gradually.")],
  };
}
