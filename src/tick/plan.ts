import { statusOf } from "../floor/reasons.ts";
import { type Plan, PLAN_HORIZON_MS } from "../floor/result.ts";
import type { Supply } from "../pool/types.ts";
import { tickOf } from "../target.ts";
import { explain } from "./explain.ts";
import { forecastAhead } from "./forecast.ts";
import { replay, type ReplayedTarget, type ReplayedTick, untouched } from "./replay.ts";
import type { Observation } from "./types.ts";

function inTheFuture(observed: Observation, fromMs: number): ReplayedTarget {
  const { target, autoscaler } = observed;
  // When planning for a past time, what Forewarm has written since then must not count.
  const isPast = autoscaler.state !== undefined && autoscaler.state.tickMs > fromMs;
  const observation = isPast ? { ...observed, autoscaler: untouched(autoscaler) } : observed;
  const forecasts = forecastAhead(observation, PLAN_HORIZON_MS);
  return { observation, forecastAt: (tickMs) => forecasts[(tickMs - fromMs) / target.intervalMs] ?? forecasts[0]! };
}

function toPlan(observation: Observation, ticks: ReplayedTick[]): Plan {
  const { target, history } = observation;
  const timeline = ticks.map(({ timeMs, forecast, proposal, grant, decision: { floor, reason, notices } }) => ({
    timeMs,
    expectedRps: forecast.kind === "forecast" ? forecast.demand.expectedRps : undefined,
    upperRps: proposal.upperRps,
    floor,
    reason,
    cap: notices.find(({ code }) => code.startsWith("capped-")),
    pool: grant.pool,
  }));
  const { forecast, proposal, grant, decision } = ticks[0]!;
  const { floor, reason, message, notices } = decision;
  const result = { name: target.name, status: statusOf(notices), floor, reason, message, notices, pool: grant.pool };
  return { ...explain(result, observation, forecast, proposal), target, timeline, history: history.demand };
}

/** For each target of a group: the floor now, and the decisions of the next 24 hours as far as they can be foreseen. */
export function planGroup(observations: readonly Observation[], supply?: Supply): Plan[] {
  const [first] = observations;
  if (!first) return [];
  const fromMs = tickOf(first.target, first.nowMs);
  const targets = observations.map((observation) => inTheFuture(observation, fromMs));
  const steps = [...replay(targets, { fromMs, toMs: fromMs + PLAN_HORIZON_MS - 1 }, supply)];
  return targets.map(({ observation }, index) =>
    toPlan(
      observation,
      steps.map((step) => step[index]!),
    ),
  );
}
