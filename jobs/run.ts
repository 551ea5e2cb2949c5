import { type Decision, decide, tickOf } from "../src/tick/decide.ts";
import { withNotices, type TargetResult } from "../src/floor/result.ts";
import type { LiveScaler } from "../src/floor/autoscaler.ts";
import { objectOf, type Target } from "../src/target.ts";
import { SECOND_MS } from "../src/time.ts";
import { applyDecision } from "../src/tick/apply.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { basisOf, warmUpNotices } from "./explain.ts";
import { readOutlook } from "./outlook.ts";
import type { RunServices } from "../src/tick/services.ts";

async function runTarget(services: RunServices, written: Target, nowMs: number): Promise<TargetResult> {
  const startedMs = performance.now();
  const { cluster } = services;
  const object = objectOf(written);
  const scaler = await cluster.read(object);
  const reading = await readOutlook(services, written, tickOf(written, nowMs), scaler);
  const { target, outlook, notices } = reading;
  const decideFor = async (current: LiveScaler): Promise<Decision> => {
    const replicasByMetrics = target.observe && current.record ? await current.replicasByMetrics() : undefined;
    return decide({ target, scaler: current, outlook, nowMs, notices, replicasByMetrics });
  };
  const result = await applyDecision({ cluster, name: target.name, object, nowMs, decide: decideFor }, scaler);
  const afterwards = [
    ...warmUpNotices(reading, scaler, result.floor ?? 0, nowMs),
    ...((await reading.save?.(nowMs)) ?? []),
  ];
  return {
    ...withNotices(result, afterwards),
    basis: basisOf(reading),
    seconds: Math.round(performance.now() - startedMs) / SECOND_MS,
  };
}

/** One tick. Running it twice, or late, does no harm. */
export function run(services: RunServices, targets: readonly Target[], nowMs: number): Promise<TargetResult[]> {
  return eachTarget(targets, (target) => runTarget(services, target, nowMs));
}
