import { greatest, max, sum } from "d3-array";
import { MINUTE_MS } from "../../time.ts";
import { counted, percent, wholePercent } from "../../wording.ts";
import { basisOf, coarseWarning, isCoarse, lowerBoundWarning } from "../evidence.ts";
import { POLICY_NAMES } from "../policies.ts";
import type { Backtest } from "../result.ts";
import { slidingMaximum } from "../simulation/sliding.ts";
import { type Advice, cheapestNote, codeFor, cronSteps, headlineFor, HIGHER_THRESHOLD_WARNING } from "../verdict.ts";
import type { PoolComparison, PoolTrial } from "./backtest.ts";

/** A target whose late share grows by less than this is not worth a warning. */
const NOTICEABLE_LATENESS = 0.001;

function settings({ advised, members }: PoolComparison): string[] {
  if (advised.policy === "fixed-split") {
    const counts = members.map(({ name, advised: { simulated } }) => `${name} ${simulated.maximum}`);
    return [`Run these fixed replica counts: ${counts.join(", ")}.`];
  }
  const retuned = members.filter((member) => member.advised.isRetuned);
  const names = retuned.length === members.length ? "every target" : retuned.map(({ name }) => name).join(", ");
  const hasFloors = advised.policy === "forewarm";
  const when = hasFloors ? ", after Forewarm has started to set the floors" : "";
  return [
    retuned.length === 0
      ? "Leave the HPAs' settings as they are."
      : `Set the HPA's threshold of ${names} to ${wholePercent(advised.threshold!)} of a replica's capacity${when}.`,
    ...(retuned.some(({ hpa }) => hpa.threshold! < advised.threshold!) ? [HIGHER_THRESHOLD_WARNING] : []),
    ...(hasFloors ? cronSteps(members) : []),
  ];
}

/** The total can improve while one target gets worse. */
function worseOff({ members }: PoolComparison, trial: PoolTrial, when: string): string[] {
  const losses = members
    .map(({ name, today }, index) => ({ name, before: today.late, after: trial.members[index]!.late }))
    .filter(({ before, after }) => after > before + NOTICEABLE_LATENESS);
  const worst = greatest(losses, ({ before, after }) => after - before);
  if (!worst) return [];
  const { name, before, after } = worst;
  const others = losses.length > 1 ? ` It is the worst of ${losses.length} such targets.` : "";
  return [
    `${when}, ${name} has more late requests than today: ${percent(after)} instead of ${percent(before)}.${others}`,
  ];
}

/** The GPUs that a target needs in each minute. A replica needs its GPUs from when it starts, before it can serve. */
function gpusNeeded({ traffic: { demand }, resting, maximum, today: { simulated } }: Backtest): Float64Array {
  const highestAhead = slidingMaximum(Math.round(simulated.leadMs / MINUTE_MS) + 1);
  const replicas = demand.toReversed().map((each) => highestAhead(Math.ceil(each || 0)));
  return replicas.reverse().map((each) => simulated.gpusPerReplica * Math.min(maximum, Math.max(resting, each)));
}

/** No policy can avoid late requests when the demand itself needs more GPUs than there are. */
function shortage({ members, supply }: PoolComparison): string[] {
  const byMember = members.map(gpusNeeded);
  const needs = byMember[0]!.map((_, minute) => supply.takenGpus + sum(byMember, (gpus) => gpus[minute]));
  const share = needs.filter((gpus) => gpus > supply.gpus).length / needs.length;
  if (share === 0) return [];
  return [
    `The pool was too small for the demand in ${percent(share)} of the minutes. ` +
      `The busiest minute needed ${counted(max(needs)!, "GPU")}, including those of replicas that had to be starting.`,
  ];
}

function cheapestFor({ cheapest, today }: PoolComparison): string[] {
  if (!cheapest) return [];
  const { threshold } = cheapest;
  return [cheapestNote(cheapest, today, threshold === undefined ? [] : [`threshold ${wholePercent(threshold)}`])];
}

function buyingAnswer(pool: PoolComparison): string[] {
  const { outcomes, supply, today, advised } = pool;
  // The advised policy has no more late requests than today, so it always has a smallest pool.
  const { policy, smallest } = outcomes.find(({ tuned }) => tuned === advised)!;
  if (smallest!.gpus === supply.gpus) return ["No smaller pool would have served this traffic as well as today's."];
  const how = policy === "forewarm" ? "Forewarm" : `the policy "${POLICY_NAMES[policy]}"`;
  return [
    `With ${how}, ${counted(smallest!.gpus, "GPU")} would have served this traffic as well as ${supply.gpus} do today ` +
      `(${percent(smallest!.late)} late, against ${percent(today.late)}). That leaves nothing for growth or failed nodes.`,
    ...worseOff(pool, smallest!, "In that smaller pool"),
  ];
}

/** Puts the advice for a pool into words. */
export function poolVerdict(pool: PoolComparison, obstacle: string | undefined): Advice {
  const { advised, today, members, supply } = pool;
  const { policy } = advised;
  if (obstacle) return { code: "cannot-judge", headline: obstacle, details: [], policy };
  return {
    code: codeFor(policy),
    headline: headlineFor(advised, today, supply.pool.spare === "warm"),
    details: [
      ...settings(pool),
      ...worseOff(pool, advised, "With this advice"),
      ...cheapestFor(pool),
      ...shortage(pool),
      ...buyingAnswer(pool),
      ...coarseWarning(members.find(isCoarse) ?? members[0]!),
      ...lowerBoundWarning(members),
      basisOf(members[0]!),
    ],
    policy,
  };
}
