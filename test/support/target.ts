import { parseConfig } from "../../src/config/load.ts";
import type { Outlook } from "../../src/floor/forecast-claim.ts";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";

/** A target as the config would give it. */
export function targetOf(written: object = {}) {
  return parseConfig(JSON.stringify({ targets: [{ hpa: "inference/llama", ...written }] }), "forewarm.yaml")
    .targets[0]!;
}

/** A forecast that asks for `replicas`, for tests of what is done with it. */
export function forecastOf(replicas: number, timeMs: number, lastSampleMs = timeMs): Outlook {
  const load = { timeMs: lastSampleMs, rps: replicas * 4, replicas };
  const rates = { expectedRps: replicas * 3, upperRps: replicas * 4 };
  return {
    kind: "forecast",
    stepMs: 5 * MINUTE_MS,
    forecast: {
      timeMs,
      replicas,
      ...rates,
      cause: "demand",
      load,
      models: [],
      historyMs: 28 * DAY_MS,
      season: "weekly",
    },
  };
}

export const NO_HISTORY: Outlook = { kind: "unavailable", cause: { code: "prometheus-unavailable", message: "Down." } };
