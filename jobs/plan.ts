import type { Plan, TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import { eachGroup } from "../src/tick/each-target.ts";
import { observeReadOnly } from "../src/tick/observe.ts";
import { planGroup } from "../src/tick/plan.ts";
import { withoutRawSamples } from "../src/tick/pool-memory.ts";
import { observeGroup } from "../src/tick/pool-observe.ts";
import type { ReadingServices } from "../src/tick/services.ts";

/** The floor now and for the next 24 hours. Nothing is written. `fleet` includes the targets that are left out. */
export function plan(
  services: ReadingServices,
  configs: readonly TargetConfig[],
  nowMs: number,
  { fleet }: { fleet?: readonly TargetConfig[] | undefined } = {},
): Promise<(Plan | TargetResult)[]> {
  return eachGroup<Plan>(configs, fleet, async (group) => {
    const read = await observeGroup(services, group, async (config) =>
      withoutRawSamples(await observeReadOnly(services, config, nowMs)),
    );
    return [...read.failures, ...planGroup(read.observations, read.supply)];
  });
}
