import type { Plan, TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { observeReadOnly } from "../src/tick/observe.ts";
import { planDay } from "../src/tick/plan.ts";
import type { ReadingServices } from "../src/tick/services.ts";

/** The floor now and for the next 24 hours. Nothing is written. */
export function plan(
  services: ReadingServices,
  configs: readonly TargetConfig[],
  nowMs: number,
): Promise<(Plan | TargetResult)[]> {
  return eachTarget(configs, async (config) => planDay(await observeReadOnly(services, config, nowMs)));
}
