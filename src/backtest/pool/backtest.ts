import type { Supply } from "../../pool/types.ts";

import { type Candidate, cheaperThan, choose } from "../choose.ts";
import { mayAdvise } from "../compare.ts";
import { obstacleTo } from "../evidence.ts";
import { withFixedReplicas } from "../policies.ts";
import { poolRange } from "../range.ts";
import { type Backtest, backtestOf, type BacktestRequest, type Replayable } from "../result.ts";
import { withoutForewarm, type Scenario, scenarioOf } from "../scenario.ts";
import type { Simulated } from "../simulation/simulate.ts";
import { type Totals, totalsOf, weightedMean } from "../totals.ts";
import { type Outcome, THRESHOLDS, type Trial, trialsOf } from "../trial.ts";
import type { Advice } from "../verdict.ts";
import { fixedSplitter } from "./fixed-split.ts";
import { poolReplayer } from "./floors.ts";
import { smallestPool } from "./smallest.ts";
import { poolVerdict } from "./verdict.ts";

const POOL_POLICIES = ["hpa-alone", "fixed-split", "forewarm"] as const;
type PoolPolicy = (typeof POOL_POLICIES)[number];

/** How a pool of some size did under one policy. */
export interface PoolTrial extends Totals, Candidate {
  policy: PoolPolicy;
  gpus: number;
  /** The threshold of each HPA that may be retuned. Absent if all are as today. */
  threshold: number | undefined;
  members: Trial[];
}

export interface PoolOutcome extends Outcome<PoolTrial> {
  /** The smallest pool in which `tuned` has no more late requests than today. Absent if today's is too small. */
  smallest: PoolTrial | undefined;
}

export interface PoolComparison {
  supply: Supply;
  outcomes: PoolOutcome[];
  today: PoolTrial;
  advised: PoolTrial;
  /** As for one target. Also absent if the GPUs are paid for anyway. */
  cheapest: PoolTrial | undefined;
  members: Backtest[];
}

export type PoolBacktest = PoolComparison & { verdict: Advice };

/** Forewarm's floors must be replayed for each threshold, so fewer are tried. Higher ones leave it more GPUs to share. */
const FOREWARM_THRESHOLDS = [0.85, 1];

/** Keeps a late share that is almost zero from deciding between policies. */
const NEGLIGIBLE_LATENESS = 0.001;

type Trier = (policy: PoolPolicy, threshold: number | undefined, gpus: number) => PoolTrial;

function trierFor(scenarios: Scenario[], supply: Supply, replayFloors: ReturnType<typeof poolReplayer>): Trier {
  const split = fixedSplitter(scenarios);
  const setUps: Record<PoolPolicy, (members: Scenario[], gpus: number) => Simulated[]> = {
    "hpa-alone": (members) => members.map(withoutForewarm),
    "fixed-split": (members, gpus) =>
      split(gpus - supply.takenGpus).map((replicas, index) => withFixedReplicas(members[index]!, replicas)),
    forewarm: (members, gpus) => replayFloors(members, { ...supply, gpus }),
  };
  return (policy, threshold, gpus) => {
    const retuned = scenarios.map((each) =>
      threshold !== undefined && mayAdvise(each, threshold) ? { ...each, hpa: { ...each.hpa, threshold } } : each,
    );
    const run = { targets: setUps[policy](retuned, gpus), poolGpus: gpus - supply.takenGpus };
    const members = trialsOf(scenarios, policy, run);
    const overall = (value: (trial: Trial) => number): number => weightedMean(scenarios, members, value);
    return {
      ...totalsOf(scenarios, members),
      policy,
      threshold,
      gpus,
      members,
      isRetuned: threshold !== undefined,
      waste: overall(({ waste }) => waste),
      lateByHalf: [0, 1].map((half) => overall(({ lateByHalf }) => lateByHalf[half]!)),
    };
  };
}

/** Reserved GPUs are paid for whether they are used or not, so only lateness counts in such a pool. */
function chooseFor({ pool }: Supply, trials: PoolTrial[], today: PoolTrial): PoolTrial | undefined {
  if (pool.spare === "free") return choose(trials, today);
  const prepaid = (trial: PoolTrial): Candidate & { trial: PoolTrial } => ({
    ...trial,
    gpuHours: 0,
    waste: trial.late + NEGLIGIBLE_LATENESS,
    trial,
  });
  return choose(trials.map(prepaid), prepaid(today))?.trial;
}

/** Backtests the members of a pool together, against the GPUs that the pool has for them. */
export function backtestPool(observations: Replayable[], supply: Supply, request: BacktestRequest): PoolBacktest {
  const histories = observations.map(({ series }) => series);
  const range = poolRange(histories, observations[0]!.target, request.fromMs);
  const scenarios = observations.map((each) => scenarioOf(each, each.series, range, request.hpa));
  const onTick = (timeMs: number, gpus: number): void =>
    request.onProgress?.(`${supply.pool.name}, ${gpus} GPUs`, (timeMs - range.fromMs) / (range.toMs - range.fromMs));
  const attempt = trierFor(scenarios, supply, poolReplayer(observations, onTick));

  const changes = (threshold: number, direction: (from: number) => boolean): boolean =>
    scenarios.some((each) => mayAdvise(each, threshold) && direction(each.hpa.threshold!));
  const thresholds: Record<PoolPolicy, number[]> = {
    "hpa-alone": THRESHOLDS.filter((threshold) => changes(threshold, (from) => from !== threshold)),
    "fixed-split": [],
    forewarm: FOREWARM_THRESHOLDS.filter((threshold) => changes(threshold, (from) => from < threshold)),
  };
  const trials = POOL_POLICIES.map((policy) =>
    [undefined, ...thresholds[policy]].map((threshold) => attempt(policy, threshold, supply.gpus)),
  );

  const today = trials.at(scenarios.some(({ usesForewarm }) => usesForewarm) ? -1 : 0)![0]!;
  // One member that is new or idle does not stop the others from being judged.
  const obstacle = scenarios.every(obstacleTo) ? obstacleTo(scenarios[0]!) : undefined;
  const advised = obstacle ? today : chooseFor(supply, trials.flat(), today)!;
  const outcomes = trials.map((ofPolicy): PoolOutcome => {
    const present = ofPolicy[0]!;
    const tuned = ofPolicy.includes(advised) ? advised : (chooseFor(supply, ofPolicy, today) ?? present);
    const trySize = (gpus: number): PoolTrial => attempt(tuned.policy, tuned.threshold, gpus);
    const smallest = obstacle ? undefined : smallestPool(tuned, today.late, supply.takenGpus, trySize);
    return { policy: present.policy, present, tuned, smallest };
  });

  const members = scenarios.map((scenario, index) => {
    const own = ({ members: ofMembers }: PoolTrial): Trial => ofMembers[index]!;
    const ownOutcomes = outcomes.map(({ policy, present, tuned }) => ({
      policy,
      present: own(present),
      tuned: own(tuned),
    }));
    const comparison = { outcomes: ownOutcomes, today: own(today), advised: own(advised), options: [] };
    return backtestOf(observations[index]!, scenario, comparison, obstacle);
  });
  const cheapest = supply.pool.spare === "free" ? cheaperThan(advised, trials.flat(), today) : undefined;
  const comparison = { supply, outcomes, today, advised, cheapest, members };
  return { ...comparison, verdict: poolVerdict(comparison, obstacle) };
}
