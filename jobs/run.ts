import { decide, tickOf } from "../src/floor/decide.ts";
import { modelsOf } from "../src/floor/demand.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { LiveScaler } from "../src/floor/scaler.ts";
import { objectOf, type Target } from "../src/target.ts";
import { applyDecision } from "./apply.ts";
import { eachTarget } from "./each-target.ts";
import { readOutlook } from "./outlook.ts";
import type { Services } from "./services.ts";

async function runTarget(services: Services, target: Target, nowMs: number): Promise<TargetResult> {
  const { cluster } = services;
  const object = objectOf(target);
  const scaler = await cluster.read(object);
  const { outlook, notices } = await readOutlook(services, target, tickOf(target, nowMs), scaler);
  const decideFor = (current: LiveScaler) => decide({ target, scaler: current, outlook, nowMs, notices });
  const result = await applyDecision({ cluster, name: target.name, object, nowMs, decide: decideFor }, scaler);
  return { ...result, models: modelsOf(outlook) };
}

/** One tick. Running it twice, or late, does no harm. */
export function run(services: Services, targets: readonly Target[], nowMs: number): Promise<TargetResult[]> {
  return eachTarget(targets, (target) => runTarget(services, target, nowMs));
}
