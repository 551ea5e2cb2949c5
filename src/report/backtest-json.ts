import { pairs } from "d3-array";
import { isCoarse } from "../backtest/evidence.ts";
import { type FleetBacktest, fleetTotals, isBacktest } from "../backtest/fleet.ts";
import type { PoolBacktest, PoolTrial } from "../backtest/pool/backtest.ts";
import type { Backtest } from "../backtest/result.ts";
import type { Totals } from "../backtest/totals.ts";
import { outcomeOf, type Trial } from "../backtest/trial.ts";
import { DAY_MS, isoTime, SECOND_MS } from "../time.ts";
import { cost } from "./cost.ts";

function hpaJson({ hpa: { threshold, onQueue, scaleDownWindowMs }, problems, isAssumed }: Backtest): object {
  return {
    kind: threshold === undefined ? (onQueue ? "queue" : "none") : "utilisation",
    target: threshold ?? 1,
    onQueue,
    scaleDownSeconds: scaleDownWindowMs / SECOND_MS,
    modelled: problems.length === 0 && !isAssumed,
  };
}

function targetJson(backtest: Backtest): object {
  const { name, status, notices, verdict, range, target, outcomes, options } = backtest;
  const trialJson = ({ simulated, replicaHours, gpuHours, late, podStarts, ...rest }: Trial): object => ({
    hpaTarget: simulated.hpa.threshold ?? 1,
    replicaHours,
    gpuHours,
    cost: cost(target, replicaHours) ?? null,
    late,
    podStarts,
    unserved: rest.unserved,
    minutesShort: rest.minutesShort,
    waste: rest.waste,
  });
  const changesPerDay = ({ simulated: { floors } }: Trial): number =>
    (pairs(floors).filter(([before, after]) => before !== after).length * DAY_MS) / (range.toMs - range.fromMs);
  const optionsJson = (chosen: typeof options): object[] =>
    chosen.map((option) => ({ coverage: option.coverage, ...trialJson(option) }));
  const { threshold } = outcomeOf(backtest, "forewarm").tuned.simulated.hpa;
  const atTunedThreshold = options.filter(({ simulated }) => simulated.hpa.threshold === threshold);
  return {
    name,
    status,
    notices,
    pool: target.pool?.name,
    verdict,
    from: isoTime(range.fromMs),
    to: isoTime(range.toMs),
    coarseHistory: isCoarse(backtest),
    hpa: hpaJson(backtest),
    policies: outcomes.map(({ policy, present, tuned }) => ({
      policy,
      changesPerDay: changesPerDay(present),
      present: trialJson(present),
      tuned: trialJson(tuned),
    })),
    coverages: optionsJson(atTunedThreshold.toSorted((one, other) => one.coverage - other.coverage)),
    options: optionsJson(options),
  };
}

function totalsJson({ gpuHours, cost: amount, late, podStarts }: Totals): object {
  return { gpuHours, cost: amount ?? null, late, podStarts };
}

function poolJson({ supply, members, verdict, outcomes, advised }: PoolBacktest): object {
  const trialJson = (trial: PoolTrial): object => ({ hpaTarget: trial.threshold ?? null, ...totalsJson(trial) });
  return {
    name: supply.pool.name,
    gpus: supply.gpus,
    takenGpus: supply.takenGpus,
    targets: members.map(({ name }) => name),
    verdict: { ...verdict, hpaTarget: advised.threshold ?? null },
    policies: outcomes.map(({ policy, present, tuned, smallest }) => ({
      policy,
      present: trialJson(present),
      tuned: trialJson(tuned),
      gpusNeeded: smallest?.gpus ?? null,
    })),
  };
}

export function fleetJson({ results, pools }: FleetBacktest): object {
  const { today, advised } = fleetTotals(results.filter(isBacktest));
  return {
    targets: results.map((result) => (isBacktest(result) ? targetJson(result) : result)),
    pools: pools.map(poolJson),
    total: { today: totalsJson(today), advised: totalsJson(advised) },
  };
}
