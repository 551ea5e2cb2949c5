import { cheaperThan, choose } from "./choose.ts";
import { isCoarse, obstacleTo } from "./evidence.ts";
import { otherPolicies, type PolicyName } from "./policies.ts";
import { type Scenario, withFloors } from "./scenario.ts";
import type { Simulated } from "./simulation/simulate.ts";
import { type Outcome, THRESHOLDS, type Trial, trialsOf, withThreshold } from "./trial.ts";

/** Forewarm with one coverage and one HPA threshold. */
export type Option = Trial & { coverage: number };

export interface Comparison {
  outcomes: Outcome[];
  today: Trial;
  advised: Trial;
  /** The cheapest setting with no more late requests than today. Absent if the advised one costs about as little. */
  cheapest?: Trial | Option | undefined;
  /** Forewarm at other coverages and thresholds, cheapest first. */
  options: Option[];
}

/** The other policies need hindsight, or cannot be set up in the config. */
const ADVISABLE: readonly PolicyName[] = ["hpa-alone", "own-schedules", "hourly-schedule", "forewarm"];

/** Whether the HPA has a threshold that is understood well enough to simulate other values. */
export function hasKnownThreshold({ hpa, problems, isThresholdFixed }: Scenario): boolean {
  return hpa.threshold !== undefined && problems.length === 0 && !isThresholdFixed;
}

/** Coarse history hides the bursts that a higher threshold leaves no room for, so it cannot justify one. */
export function mayAdvise(scenario: Scenario, threshold: number): boolean {
  return hasKnownThreshold(scenario) && (threshold <= scenario.hpa.threshold! || !isCoarse(scenario));
}

/** Simulates Forewarm's floors, which are given for each coverage, and the other policies, for a target in no pool. */
export function compare(scenario: Scenario, floorsByCoverage: ReadonlyMap<number, number[]>): Comparison {
  const { hpa, target } = scenario;
  const trial = (policy: PolicyName, simulated: Simulated): Trial =>
    trialsOf([scenario], policy, { targets: [simulated], poolGpus: Infinity })[0]!;
  const others = THRESHOLDS.filter((threshold) => threshold !== hpa.threshold);
  const advisable = others.filter((threshold) => mayAdvise(scenario, threshold));
  const ours = withFloors(scenario, floorsByCoverage.get(target.coverage)!);
  const trials = [...otherPolicies(scenario).set("forewarm", ours)].map(([policy, simulated]) => [
    trial(policy, simulated),
    ...(policy === "fixed-fleet" ? [] : advisable).map((other) => trial(policy, withThreshold(simulated, other))),
  ]);

  const today = trials.at(scenario.usesForewarm ? -1 : 0)![0]!;
  const candidates = trials.flat().filter(({ policy }) => ADVISABLE.includes(policy));
  const advised = obstacleTo(scenario) ? today : choose(candidates, today)!;
  const outcomes = trials.map((ofPolicy): Outcome => {
    const present = ofPolicy[0]!;
    const tuned = ofPolicy.includes(advised) ? advised : (choose(ofPolicy, today) ?? present);
    return { policy: present.policy, present, tuned };
  });

  const tunedThreshold = outcomes.at(-1)!.tuned.simulated.hpa.threshold;
  const option = (coverage: number, threshold: number | undefined): Option => ({
    ...trial("forewarm", withThreshold(withFloors(scenario, floorsByCoverage.get(coverage)!), threshold)),
    coverage,
  });
  const thresholds = hasKnownThreshold(scenario) ? new Set([hpa.threshold, 0.8, 0.9, 1]) : [];
  const options = [
    ...[...floorsByCoverage.keys()].map((coverage) => option(coverage, tunedThreshold)),
    ...[...thresholds].filter((other) => other !== tunedThreshold).map((other) => option(target.coverage, other)),
  ].sort((one, other) => one.gpuHours - other.gpuHours);
  const checked = options.filter(
    ({ isRetuned, simulated }) => !isRetuned || mayAdvise(scenario, simulated.hpa.threshold!),
  );
  const cheapest = cheaperThan(advised, [...candidates, ...checked], today);
  return { outcomes, today, advised, cheapest, options };
}
