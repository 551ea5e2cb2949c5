import type { TargetResult } from "../src/floor/result.ts";
import type { Group } from "../src/pool/groups.ts";
import type { TargetConfig } from "../src/target.ts";
import { allocate } from "../src/tick/allocate.ts";
import { apply } from "../src/tick/apply.ts";
import { inTurn, readDeadline } from "../src/tick/deadline.ts";
import { decide } from "../src/tick/decide.ts";
import { eachGroup, inOrderOf, oneByOne } from "../src/tick/each-target.ts";
import { explain } from "../src/tick/explain.ts";
import { forecast } from "../src/tick/forecast.ts";
import { observe } from "../src/tick/observe.ts";
import { storeEarly } from "../src/tick/pool-memory.ts";
import { observeGroup } from "../src/tick/pool-observe.ts";
import { lowerThenRaise } from "../src/tick/pool-order.ts";
import { recordGroup } from "../src/tick/pool-record.ts";
import { propose } from "../src/tick/propose.ts";
import type { Services } from "../src/tick/services.ts";
import { SECOND_MS } from "../src/time.ts";

export interface RunOptions {
  /** Every target of the config, including those that this run leaves out. Their GPUs count in their pools. */
  fleet?: readonly TargetConfig[] | undefined;
  /** Aborts when there is no more time for reading history. The remaining targets then use stored history. */
  signal?: AbortSignal | undefined;
  /** Called for each target as soon as it, or its pool, is done. */
  onResult?: ((result: TargetResult) => void) | undefined;
}

/** The tick of one pool, or of one target that is in no pool. */
async function tick(services: Services, group: Group, nowMs: number, signal: AbortSignal): Promise<TargetResult[]> {
  const startedMs = performance.now();
  const read = await observeGroup(services, group, async (config) =>
    storeEarly(services, await observe(services, config, nowMs, signal), signal),
  );
  const forecasts = await oneByOne(read.observations, (observation) => ({
    observation,
    forecast: forecast(observation),
  }));
  const proposals = forecasts.map((member) => ({ ...member, proposal: propose(member.observation, member.forecast) }));
  const grants = allocate(proposals, read.supply);
  const applied = await lowerThenRaise(grants, read.supply, async (member) => {
    const { observation, proposal, grant } = member;
    const result = await apply(services, observation, (autoscaler) =>
      decide({ ...observation, autoscaler }, proposal, grant),
    );
    return { ...explain(result, observation, member.forecast, proposal), pool: grant.pool };
  });
  const results = await recordGroup(services, group, read.observations, [...read.failures, ...applied], nowMs);
  return results.map((result) => ({ ...result, seconds: Math.round(performance.now() - startedMs) / SECOND_MS }));
}

/** One tick. It is safe to run it twice, or late. */
export async function run(
  services: Services,
  configs: readonly TargetConfig[],
  nowMs: number,
  { fleet, signal = readDeadline(configs), onResult }: RunOptions = {},
): Promise<TargetResult[]> {
  const job = (group: Group): Promise<TargetResult[]> => tick(services, group, nowMs, signal);
  return inOrderOf(configs, await eachGroup(inTurn(configs, nowMs), fleet, job, onResult));
}
