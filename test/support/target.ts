import { parseConfig } from "../../src/config/load.ts";
import { claimFromForecast, claimWithoutHistory } from "../../src/floor/forecast-claim.ts";
import { memorySource } from "../../src/sources/source.ts";
import { tickOf, withProfile } from "../../src/target.ts";
import { decide } from "../../src/tick/decide.ts";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";

/** A target as the config would give it. */
export function targetOf(written: object = {}) {
  const config = parseConfig(JSON.stringify({ targets: [{ hpa: "inference/llama", ...written }] }), "forewarm.yaml");
  return withProfile(config.targets[0]!);
}

/** Services whose only history is this series. */
export const servicesWith = (name: string, series) => ({
  source: memorySource(new Map([[name, { series, notices: [] }]])),
});

/** A proposal for `replicas`, for tests of what is done with it. */
export function forecastOf(replicas: number, timeMs: number, lastSampleMs = timeMs) {
  const load = { timeMs: lastSampleMs, rps: replicas * 4 };
  const hasGap = timeMs - lastSampleMs >= 15 * MINUTE_MS;
  const demand = {
    timeMs,
    expectedRps: replicas * 3,
    load,
    hasGap,
    models: [],
    historyMs: 28 * DAY_MS,
    season: "weekly",
  };
  const size = { replicas, cause: "demand", upperRps: replicas * 4, loadReplicas: replicas };
  return ({ target }) => claimFromForecast({ ...target, capacityRps: 4 }, demand, size);
}

export const withoutHistory =
  (code) =>
  ({ target, autoscaler, nowMs }) =>
    claimWithoutHistory(target, { code, message: "Down." }, autoscaler.state, tickOf(target, nowMs));
export const NO_HISTORY = withoutHistory("prometheus-unavailable");

/** The decision when the whole proposal is granted. */
export function decideOn({ propose, ...rest }) {
  const situation = { notices: [], ...rest };
  const proposal = propose(situation);
  return decide(situation, proposal, { claim: proposal.claim, notices: [] });
}
