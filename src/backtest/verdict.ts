import { percent, rate, wholePercent } from "../wording.ts";
import type { Candidate } from "./choose.ts";
import type { Comparison } from "./compare.ts";
import { basisOf, coarseWarning, lowerBoundWarning } from "./evidence.ts";
import { hourlyScheduleYaml } from "./hourly-schedule.ts";
import { POLICY_NAMES, type PolicyName } from "./policies.ts";
import type { Scenario } from "./scenario.ts";
import { thresholdYaml } from "./threshold-yaml.ts";
import { outcomeOf, type Trial } from "./trial.ts";

export interface Advice {
  code: "use-forewarm" | "simpler-is-enough" | "prediction-does-not-help" | "cannot-judge";
  headline: string;
  /** What to change, and how far to trust this. */
  details: string[];
  policy: PolicyName;
}

export interface Verdict extends Advice {
  /** The advised threshold, as a share of capacity. It is 1 for an HPA that has none. */
  hpaTarget: number;
  /** YAML to paste into the target's config. */
  snippet?: string | undefined;
  /** The YAML to change in the autoscaler. */
  hpaSnippet?: string | undefined;
  /** The hourly schedule as YAML, if it is the cheapest setting but is not advised. */
  cheapestSnippet?: string | undefined;
}

const ACTIONS: Partial<Record<PolicyName, string>> = {
  forewarm: "Use Forewarm",
  "hourly-schedule": "An hourly schedule is enough",
  "own-schedules": "Your schedules are enough",
  "fixed-split": "A fixed split of the GPUs is enough",
};

export function codeFor(policy: PolicyName): Advice["code"] {
  if (policy === "hpa-alone") return "prediction-does-not-help";
  return policy === "forewarm" ? "use-forewarm" : "simpler-is-enough";
}

function lateness(candidate: Candidate, today: Candidate): string {
  return `${percent(candidate.late)} of requests late instead of ${percent(today.late)}`;
}

/** "12% fewer GPU-hours, and 0.4% of requests late instead of 3.1%" */
function effectOf(candidate: Candidate, today: Candidate): string {
  const change = candidate.gpuHours / today.gpuHours - 1 || 0;
  const amount = Number.isFinite(change) ? `${wholePercent(Math.abs(change))} ` : "";
  const cost = Math.abs(change) < 0.005 ? "the same" : `${amount}${change < 0 ? "fewer" : "more"}`;
  return `${cost} GPU-hours, and ${lateness(candidate, today)}`;
}

/** GPU-hours are left out if the GPUs are paid for whether they are used or not. */
export function headlineFor(advised: Candidate, today: Candidate, isPrepaid = false): string {
  const usesForewarm = today.policy === "forewarm";
  if (advised === today)
    return `Keep today's set-up: ${usesForewarm ? "no change that was tried is better" : "a forecast does not help with this traffic"}.`;
  const effect = isPrepaid ? `${lateness(advised, today)}, on the same GPUs` : effectOf(advised, today);
  const withHpaAlone = usesForewarm ? "The HPA alone is enough" : "Change only the HPA's threshold";
  return `${ACTIONS[advised.policy] ?? withHpaAlone}: ${effect}.`;
}

/** `settings` are what the cheapest candidate needs besides its policy. */
export function cheapestNote(cheapest: Candidate, today: Candidate, settings: string[]): string {
  if (cheapest === today)
    return "Today's set-up costs less. No setting that was tried saves GPU-hours without more late requests.";
  const name = [POLICY_NAMES[cheapest.policy], ...settings].join(", ");
  return `Of the settings tried, the cheapest with no more late requests than today is "${name}": ${effectOf(cheapest, today)}.`;
}

function cheapestFor({ target }: Scenario, { cheapest, today }: Comparison): string[] {
  if (!cheapest) return [];
  const { threshold = 1 } = cheapest.simulated.hpa;
  const settings = [
    ...("coverage" in cheapest ? [`coverage ${cheapest.coverage}`] : []),
    ...(cheapest.isRetuned
      ? [`threshold ${wholePercent(threshold)} (${rate(threshold * target.capacityRps)} a replica)`]
      : []),
  ];
  return [cheapestNote(cheapest, today, settings)];
}

export const HIGHER_THRESHOLD_WARNING =
  "Fuller replicas generate tokens more slowly, which is not simulated. " +
  "Before you raise a threshold, check that a replica at its capacity meets your latency goal.";

const SCHEDULES_ONLY = "Run Forewarm with schedules only: leave model and query out of this target.";

/** The hourly schedule is simulated alone, so its figures hold only if it replaces the target's own schedules. */
function whereToPaste({ target }: Scenario): string {
  return target.schedules.length > 0
    ? "# In the config, replace this target's schedules with these. The hourly schedule's figures are without yours."
    : "# In the config, add this to the target.";
}

function hpaStep({ hpa, problems }: Scenario, { isRetuned, simulated }: Trial): string {
  if (problems.length > 0) return "The autoscaler cannot be modelled, so there is no advice on its threshold.";
  if (!isRetuned) return "Leave the HPA's settings as they are.";
  const [from, to] = [hpa.threshold!, simulated.hpa.threshold!];
  return `${to > from ? "Raise" : "Lower"} the HPA's threshold from ${wholePercent(from)} to ${wholePercent(to)} of a replica's capacity.`;
}

export function cronSteps(scenarios: readonly Scenario[]): string[] {
  const withCron = scenarios.filter(({ cronReplicas }) => cronReplicas);
  if (withCron.length === 0) return [];
  const isOnlyTrigger = withCron.some(({ hpa }) => hpa.threshold === undefined && !hpa.onQueue);
  return [
    "Once Forewarm sets the floor, with observe off, remove the cron triggers: these figures are without them.",
    ...(isOnlyTrigger ? ["Where they are the only triggers, first add one on the load. KEDA needs at least one."] : []),
  ];
}

function stepsFor(scenario: Scenario, advised: Trial): string[] {
  const { policy, simulated } = advised;
  if (policy === "fixed-split") return [`Run it with a fixed replica count of ${simulated.maximum}.`];
  const isRaised = simulated.hpa.threshold! > scenario.hpa.threshold!;
  const hasFloors = policy !== "hpa-alone";
  return [
    ...(codeFor(policy) === "simpler-is-enough" ? [SCHEDULES_ONLY] : []),
    hpaStep(scenario, advised) + (hasFloors && isRaised ? " Do that after Forewarm has started to set the floor." : ""),
    ...(hasFloors ? cronSteps([scenario]) : []),
    ...(isRaised ? [HIGHER_THRESHOLD_WARNING] : []),
  ];
}

/** Puts the advice for one target into words. */
export function verdictFor(scenario: Scenario, comparison: Comparison, obstacle: string | undefined): Verdict {
  const { advised, today, cheapest } = comparison;
  const { policy, isRetuned } = advised;
  const { threshold = 1 } = advised.simulated.hpa;
  if (obstacle)
    return { code: "cannot-judge", headline: obstacle, details: [basisOf(scenario)], policy, hpaTarget: threshold };
  const unchanged = outcomeOf(comparison, "forewarm").present;
  const { series, target, range } = scenario;
  const schedule = (): string => `${whereToPaste(scenario)}\n${hourlyScheduleYaml(series, target, range.fromMs)}`;
  const isScheduleCheapest = cheapest?.policy === "hourly-schedule" && policy !== "hourly-schedule";
  return {
    code: codeFor(policy),
    headline: headlineFor(advised, today),
    details: [
      ...stepsFor(scenario, advised),
      ...cheapestFor(scenario, comparison),
      ...(advised === unchanged || today === unchanged
        ? []
        : [`Forewarm with no change to the HPA: ${effectOf(unchanged, today)}.`]),
      ...coarseWarning(scenario),
      ...lowerBoundWarning([scenario]),
      basisOf(scenario),
    ],
    policy,
    hpaTarget: threshold,
    snippet: policy === "hourly-schedule" ? schedule() : undefined,
    hpaSnippet: isRetuned ? thresholdYaml(scenario, threshold) : undefined,
    cheapestSnippet: isScheduleCheapest
      ? `# Only for the cheapest setting, which is not the advice:\n${schedule()}`
      : undefined,
  };
}

/** The YAML of a verdict, in the order in which it is shown. */
export function snippetsOf({ snippet, hpaSnippet, cheapestSnippet }: Verdict): string[] {
  return [snippet, hpaSnippet, cheapestSnippet].filter((yaml) => yaml !== undefined);
}
