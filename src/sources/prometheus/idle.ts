import { min } from "d3-array";
import { userValueOf } from "../../floor/ownership.ts";
import type { Autoscaler } from "../../floor/autoscaler.ts";
import type { Workload } from "../../floor/workload.ts";
import { type Measurements, STEP_MS } from "../../learning/measurements.ts";
import type { DemandSource } from "../../target.ts";
import type { Prometheus } from "./client.ts";
import { noReplicasQuery } from "./queries.ts";

interface IdleQuery {
  demand: DemandSource;
  autoscaler: Autoscaler;
  workload: Workload | undefined;
}

/** vLLM's series vanish with its pods, until new ones have loaded. That is no traffic served, not traffic unknown. */
export async function fillIdleSteps(
  prometheus: Prometheus,
  all: Measurements,
  { demand, autoscaler, workload }: IdleQuery,
  fromMs: number,
): Promise<void> {
  const requests = all.columns.requests!;
  const replicas = workload?.replicas ?? [];
  const timeOf = (index: number): number => all.startMs + (index + 1) * STEP_MS;
  // Once a pod serves, absent series cannot mean idleness. A new one takes a few scrapes to show a rate.
  const toMs = (min(replicas, ({ readyMs }) => readyMs) ?? Infinity) + STEP_MS;
  const firstKnown = requests.findIndex((rate) => !Number.isNaN(rate));
  const unknown = [...requests.keys()].filter(
    (index) => Number.isNaN(requests[index]) && index > firstKnown && timeOf(index) >= fromMs && timeOf(index) <= toMs,
  );
  if (unknown.length === 0) return;

  const query = noReplicasQuery(demand, autoscaler.live!.workload, (userValueOf(autoscaler) ?? 0) === 0);
  const steps = { firstMs: timeOf(unknown[0]!), lastMs: timeOf(unknown.at(-1)!), stepMs: STEP_MS };
  const idleMs = new Set(
    (await prometheus.range(query, steps)).flatMap(({ samples }) => samples.map(([timeMs]) => timeMs)),
  );
  const wokenMs = min(replicas, ({ createdMs }) => createdMs) ?? Infinity;
  for (const index of unknown) {
    if (idleMs.has(timeOf(index)) || (timeOf(index) >= wokenMs && requests[index - 1] === 0)) requests[index] = 0;
  }
}
