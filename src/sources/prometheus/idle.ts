import { min } from "d3-array";
import { userValueOf } from "../../floor/ownership.ts";
import { type Measurements, MINUTES_PER_STEP, STEP_MS } from "../../learning/measurements.ts";
import { MINUTE_MS } from "../../time.ts";
import type { HistoryRequest } from "../source.ts";
import type { Prometheus } from "./client.ts";
import { noReplicasQuery } from "./cluster-queries.ts";

/** The minutes after an idle step are idle too, as long as no pod is ready. */
function fillNewestMinutes(all: Measurements, { tickMs, workload }: HistoryRequest): void {
  const [first, end] = [all.length * MINUTES_PER_STEP, Math.floor((tickMs - all.startMs) / MINUTE_MS)];
  const isServing = !workload || workload.replicas.some(({ readyMs }) => readyMs !== undefined);
  if (end === first || isServing || all.columns.requests!.at(-1) !== 0) return;
  const requests = new Float64Array(end).fill(NaN);
  requests.set(all.minutes?.requests ?? []);
  for (let minute = first; minute < end; minute++) requests[minute] ||= 0;
  all.minutes = { ...all.minutes, requests };
}

/** vLLM's series vanish with its pods, until new ones have loaded. Such steps had no traffic, so they are set to zero. */
export async function fillIdleSteps(
  prometheus: Prometheus,
  all: Measurements,
  request: HistoryRequest,
  fromMs: number,
): Promise<void> {
  const { config, autoscaler, workload } = request;
  if (!autoscaler.live) return;
  const requests = all.columns.requests!;
  const replicas = workload?.replicas ?? [];
  const timeOf = (index: number): number => all.startMs + (index + 1) * STEP_MS;
  // Once a pod serves, absent series cannot mean idleness. A new one takes a few scrapes to show a rate.
  const toMs = (min(replicas, ({ readyMs }) => readyMs) ?? Infinity) + STEP_MS;
  const firstKnown = requests.findIndex((rate) => !Number.isNaN(rate));
  const unknown: number[] = [];
  for (let index = Math.max(firstKnown, (fromMs - all.startMs) / STEP_MS); index < requests.length; index++) {
    if (Number.isNaN(requests[index]) && timeOf(index) <= toMs) unknown.push(index);
  }
  if (unknown.length > 0) {
    const query = noReplicasQuery(config.demand!, autoscaler.live.workload, (userValueOf(autoscaler) ?? 0) === 0);
    const steps = { firstMs: timeOf(unknown[0]!), lastMs: timeOf(unknown.at(-1)!), stepMs: STEP_MS };
    const found = await prometheus.range(query, steps);
    const idleMs = new Set(found.flatMap(({ samples }) => samples.map(([timeMs]) => timeMs)));
    const wokenMs = min(replicas, ({ createdMs }) => createdMs) ?? Infinity;
    for (const index of unknown) {
      if (idleMs.has(timeOf(index)) || (timeOf(index) >= wokenMs && requests[index - 1] === 0)) requests[index] = 0;
    }
  }
  fillNewestMinutes(all, request);
}
