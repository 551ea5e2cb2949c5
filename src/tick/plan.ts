import { statusOf } from "../floor/reasons.ts";
import { type Plan, PLAN_HORIZON_MS } from "../floor/result.ts";
import { tickOf } from "../target.ts";
import { explain } from "./explain.ts";
import { forecastAhead } from "./forecast.ts";
import { replay, untouched } from "./replay.ts";
import type { Forecast, Observation } from "./types.ts";

/** The floor now, and the decisions of the next 24 hours as far as they can be foreseen. */
export function planDay(observed: Observation): Plan {
  const { target, autoscaler, nowMs } = observed;
  const fromMs = tickOf(target, nowMs);
  // When planning for a past time, what Forewarm has written since then must not count.
  const isPast = autoscaler.state !== undefined && autoscaler.state.tickMs > fromMs;
  const observation = isPast ? { ...observed, autoscaler: untouched(autoscaler) } : observed;
  const forecasts = forecastAhead(observation, PLAN_HORIZON_MS);
  const forecastAt = (tickMs: number): Forecast => forecasts[(tickMs - fromMs) / target.intervalMs] ?? forecasts[0]!;
  const ticks = [...replay([{ observation, forecastAt }], { fromMs, toMs: fromMs + PLAN_HORIZON_MS - 1 })].flat();
  const timeline = ticks.map(({ timeMs, forecast, proposal, decision: { floor, reason, notices } }) => ({
    timeMs,
    expectedRps: forecast.kind === "forecast" ? forecast.demand.expectedRps : undefined,
    upperRps: proposal.upperRps,
    floor,
    reason,
    cap: notices.find(({ code }) => code.startsWith("capped-")),
  }));
  const { forecast, proposal, decision } = ticks[0]!;
  const { floor, reason, message, notices } = decision;
  const result = { name: target.name, status: statusOf(notices), floor, reason, message, notices };
  return { ...explain(result, observation, forecast, proposal), target, timeline, history: observation.history.demand };
}
