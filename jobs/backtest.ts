import { backtestAlone } from "../src/backtest/alone.ts";
import type { FleetBacktest } from "../src/backtest/fleet.ts";
import { backtestPool } from "../src/backtest/pool/backtest.ts";
import { type BacktestRequest, replayable } from "../src/backtest/result.ts";
import { TargetError } from "../src/errors.ts";
import { groupByPool } from "../src/pool/groups.ts";
import type { TargetConfig } from "../src/target.ts";
import { failure } from "../src/tick/each-target.ts";
import { observeReadOnly } from "../src/tick/observe.ts";
import { type ObservedGroup, observeGroup } from "../src/tick/pool-observe.ts";
import type { ReadingServices } from "../src/tick/services.ts";

const NEEDS_POOL_SIZE =
  "To backtest a pool without reading the cluster, set its gpus, and gpusPerReplica on its targets.";

function backtestGroup({ observations, supply }: ObservedGroup, request: BacktestRequest): FleetBacktest {
  try {
    const members = observations.map(replayable);
    if (!supply || members.length === 0)
      return { results: members.map((member) => backtestAlone(member, request)), pools: [] };
    if (supply.unknown) throw new TargetError(supply.unknown.code, `${supply.unknown.message} ${NEEDS_POOL_SIZE}`);
    const pool = backtestPool(members, supply, request);
    return { results: pool.members, pools: [pool] };
  } catch (error) {
    return { results: observations.map(({ target }) => failure(target.name, error)), pools: [] };
  }
}

/** What Forewarm would have cost and saved. Nothing is written. `fleet` includes the targets that are left out. */
export async function backtest(
  services: ReadingServices,
  configs: readonly TargetConfig[],
  request: BacktestRequest & { fleet?: readonly TargetConfig[] },
  nowMs: number,
): Promise<FleetBacktest> {
  const groups: FleetBacktest[] = [];
  // One group at a time: a replay blocks the process for seconds, in which other groups' requests would time out.
  for (const group of groupByPool(configs, request.fleet)) {
    // A member that cannot be replayed fails here, so that its pool counts the GPUs that it holds.
    const observed = await observeGroup(services, group, async (config) =>
      replayable(await observeReadOnly(services, config, nowMs)),
    );
    groups.push({ results: observed.failures, pools: [] }, backtestGroup(observed, request));
  }
  const byName = new Map(groups.flatMap(({ results }) => results).map((result) => [result.name, result]));
  return { results: configs.map(({ name }) => byName.get(name)!), pools: groups.flatMap(({ pools }) => pools) };
}
