import { backtestAlone } from "../../src/backtest/alone.ts";
import { replayable } from "../../src/backtest/result.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { DEFAULT_AUTOSCALER } from "../../src/floor/autoscaler.ts";
import { defaultConfig } from "../../src/target.ts";
import { observe } from "../../src/tick/observe.ts";
import { MINUTE_MS } from "../../src/time.ts";
import { servicesWith } from "../support/target.ts";

/** A Monday. */
export const START_MS = Date.parse("2027-01-04T00:00:00Z");

/** Generated traffic by the minute. `shape` gives requests a second for an hour of the day, such as 9.5. */
export const trafficOf = (shape, recipe = {}) =>
  generateTraffic({
    startMs: START_MS,
    days: 10,
    stepMs: MINUTE_MS,
    shape: (local) => shape(local.hour + local.minute / 60, local),
    ...recipe,
  });

/** A smooth day, with a sharp rush every six hours. */
export const rushes = (hour) => 4 + 60 * Math.max(0, Math.sin(((hour - 7) / 12) * Math.PI)) + (hour % 6 < 0.5 ? 40 : 0);

/** Backtests a series in this process. With `scaling`, the target has an autoscaler that scales in that way. */
export async function backtested(series, { config = {}, hpa = {}, scaling, state } = {}) {
  const target = { ...defaultConfig("llama"), replica: { capacityRps: 4 }, ...config };
  const observation = await observe(servicesWith("llama", series), target, 0);
  const autoscaler = { ...DEFAULT_AUTOSCALER, state, live: scaling && { scaling } };
  return backtestAlone(replayable({ ...observation, autoscaler }), { hpa });
}
