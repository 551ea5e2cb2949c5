import type { TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import { allocate } from "../src/tick/allocate.ts";
import { apply } from "../src/tick/apply.ts";
import { inTurn, readDeadline } from "../src/tick/deadline.ts";
import { decide } from "../src/tick/decide.ts";
import { eachTarget, failure } from "../src/tick/each-target.ts";
import { explain } from "../src/tick/explain.ts";
import { forecast } from "../src/tick/forecast.ts";
import { observe } from "../src/tick/observe.ts";
import { propose } from "../src/tick/propose.ts";
import { record } from "../src/tick/record.ts";
import type { Services } from "../src/tick/services.ts";
import { SECOND_MS } from "../src/time.ts";

export interface RunOptions {
  /** Aborts when there is no more time for reading history. The remaining targets then use stored history. */
  signal?: AbortSignal | undefined;
  /** Called for each target as soon as it is done. */
  onResult?: ((result: TargetResult) => void) | undefined;
}

async function tick(
  services: Services,
  config: TargetConfig,
  nowMs: number,
  signal?: AbortSignal,
): Promise<TargetResult> {
  const startedMs = performance.now();
  const observation = await observe(services, config, nowMs, signal);
  const made = forecast(observation);
  const proposal = propose(observation, made);
  const [grant] = allocate([proposal]);
  const applied = await apply(services, observation, (autoscaler) =>
    decide({ ...observation, autoscaler }, proposal, grant!),
  );
  const result = await record(services, observation, explain(applied, observation, made, proposal));
  return { ...result, seconds: Math.round(performance.now() - startedMs) / SECOND_MS };
}

/** One tick. It is safe to run it twice, or late. */
export async function run(
  services: Services,
  configs: readonly TargetConfig[],
  nowMs: number,
  options: RunOptions = {},
): Promise<TargetResult[]> {
  const { signal = readDeadline(configs), onResult } = options;
  const results = await eachTarget(inTurn(configs, nowMs), async (config) => {
    const result = await tick(services, config, nowMs, signal).catch((error: unknown) => failure(config.name, error));
    onResult?.(result);
    return result;
  });
  return configs.map(({ name }) => results.find((result) => result.name === name)!);
}
