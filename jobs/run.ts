import type { TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import { allocate } from "../src/tick/allocate.ts";
import { apply } from "../src/tick/apply.ts";
import { decide } from "../src/tick/decide.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { explain } from "../src/tick/explain.ts";
import { forecast } from "../src/tick/forecast.ts";
import { observe } from "../src/tick/observe.ts";
import { propose } from "../src/tick/propose.ts";
import { record } from "../src/tick/record.ts";
import type { Services } from "../src/tick/services.ts";
import { SECOND_MS } from "../src/time.ts";

/** One tick. It is safe to run it twice, or late. */
export function run(services: Services, configs: readonly TargetConfig[], nowMs: number): Promise<TargetResult[]> {
  return eachTarget(configs, async (config) => {
    const startedMs = performance.now();
    const observation = await observe(services, config, nowMs);
    const made = forecast(observation);
    const proposal = propose(observation, made);
    const [grant] = allocate([proposal]);
    const applied = await apply(services, observation, (autoscaler) =>
      decide({ ...observation, autoscaler }, proposal, grant!),
    );
    const result = await record(services, observation, explain(applied, observation, made, proposal));
    return { ...result, seconds: Math.round(performance.now() - startedMs) / SECOND_MS };
  });
}
