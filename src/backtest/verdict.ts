import { least } from "d3-array";
import { indexAt } from "../series.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../time.ts";
import { figure, percent, span, wholePercent } from "../wording.ts";
import { type Scenario, type Comparison, type Outcome, POLICY_NAMES, type PolicyName, type Trial } from "./compare.ts";
import { hourlyScheduleYaml } from "./hourly-schedule.ts";

export interface Verdict {
  code: "use-forewarm" | "simpler-is-enough" | "prediction-does-not-help" | "cannot-judge";
  headline: string;
  /** What would change, the settings to use, and how far to trust this. */
  details: string[];
  /** What is recommended, and at which HPA target. */
  policy: PolicyName;
  hpaTarget: number;
  /** YAML to paste into a target. */
  snippet?: string | undefined;
}

/** Forewarm must cut waste by this share to be worth running instead of something simpler. */
const CLEAR_GAIN = 0.05;
/** The fixed fleet is not among them, since it is sized with hindsight. */
const SIMPLER: readonly PolicyName[] = ["own-schedules", "hourly-schedule"];
const ENOUGH_HISTORY_MS = 7 * DAY_MS;

function against(trial: Trial, today: Trial): string {
  const bill = trial.replicaHours / today.replicaHours - 1 || 0;
  const cost = Math.abs(bill) < 0.005 ? "the same" : `${wholePercent(Math.abs(bill))} ${bill < 0 ? "fewer" : "more"}`;
  return `${cost} GPU-hours, and ${percent(trial.unserved)} of demand unserved instead of ${percent(today.unserved)}`;
}

function hpaAdvice({ hpa }: Scenario, { tuned }: Outcome): string {
  if (hpa.kind === "queue") return "leave the HPA as it is";
  if (tuned.hpaTarget === hpa.target) return `leave the HPA's target at ${wholePercent(hpa.target)}`;
  const verb = tuned.hpaTarget > hpa.target ? "raise" : "lower";
  return `${verb} the HPA's target from ${wholePercent(hpa.target)} to ${wholePercent(tuned.hpaTarget)} of a replica's capacity`;
}

/** A higher target trades a few deep shortages for many shallow ones, and leans on the capacity being right. */
function slack(advised: Trial, today: Trial): string[] {
  if (advised.hpaTarget <= today.hpaTarget) return [];
  const often =
    advised.minutesShort > today.minutesShort
      ? ` The fleet is short in ${figure(advised.minutesShort)} minutes instead of ${figure(today.minutesShort)}.`
      : "";
  return [`A higher target leaves less slack, so be sure of the capacity first.${often}`];
}

function evidenceMs({ range, series }: Scenario, load: Float64Array): [replayedMs: number, learnedMs: number] {
  const known = (values: Float64Array): number => values.filter((value) => !Number.isNaN(value)).length;
  return [known(load) * MINUTE_MS, known(series.rates.subarray(0, indexAt(series, range.fromMs) + 1)) * series.stepMs];
}

function obstacleTo(scenario: Scenario, load: Float64Array): string | undefined {
  if (Math.min(...evidenceMs(scenario, load)) < 0.9 * DAY_MS)
    return "There is too little history to judge: that takes a day to learn from and a day to replay.";
  return load.some((demand) => demand > 0)
    ? undefined
    : "There was no traffic to judge by. Check the query or the file.";
}

function basis(scenario: Scenario, load: Float64Array): string {
  const [knownMs, learnedMs] = evidenceMs(scenario, load);
  const isThin = Math.min(knownMs, learnedMs) < 0.9 * ENOUGH_HISTORY_MS;
  const unknownMs = load.length * MINUTE_MS - knownMs;
  const unknown = unknownMs > HOUR_MS ? ` The ${span(unknownMs)} with no samples are left out of every figure.` : "";
  const caution = isThin ? " A week of each would be surer." : "";
  return `This rests on ${span(knownMs)} of replayed traffic, after ${span(learnedMs)} to learn from.${caution}${unknown}`;
}

/** Each policy is judged on the HPA target that suits it, so that Forewarm gets no credit for a mere retune. */
export function judge(scenario: Scenario, { outcomes, load }: Comparison): Verdict {
  const outcomeOf = (name: PolicyName): Outcome => outcomes.find(({ policy }) => policy === name)!;
  const [ours, alone] = [outcomeOf("forewarm"), outcomeOf("hpa-alone")];
  const beats = ({ tuned }: Outcome, rival: Outcome): boolean => tuned.waste < (1 - CLEAR_GAIN) * rival.tuned.waste;
  const simpler = least(
    outcomes.filter(({ policy }) => SIMPLER.includes(policy)),
    ({ tuned }) => tuned.waste,
  )!;
  const verdict = (code: Verdict["code"], winner: Outcome, headline: string, details: string[]): Verdict => ({
    code,
    headline,
    details: [
      ...details,
      ...(code === "cannot-judge" ? [] : slack(winner.tuned, alone.present)),
      basis(scenario, load),
    ],
    policy: winner.policy,
    hpaTarget: winner.tuned.hpaTarget,
    snippet:
      winner.policy === "hourly-schedule"
        ? hourlyScheduleYaml(scenario.series, scenario.target, scenario.range.fromMs)
        : undefined,
  });

  const obstacle = obstacleTo(scenario, load);
  if (obstacle) return { ...verdict("cannot-judge", alone, obstacle, []), hpaTarget: scenario.hpa.target };
  if (!beats(ours, simpler) && beats(simpler, alone)) {
    const headline = `"${POLICY_NAMES[simpler.policy]}" does at least as well as prediction on this traffic.`;
    const effect = `Against the HPA alone it takes ${against(simpler.tuned, alone.present)}.`;
    return verdict("simpler-is-enough", simpler, headline, [effect, `Use that, and ${hpaAdvice(scenario, simpler)}.`]);
  }
  if (!beats(ours, alone)) {
    const headline = "Prediction does not help this traffic: the HPA alone does as well.";
    return verdict("prediction-does-not-help", alone, headline, [
      `Leave this workload to its HPA, and ${hpaAdvice(scenario, alone)}.`,
    ]);
  }
  const isRetuned = ours.tuned !== ours.present;
  const how = isRetuned ? `, with the HPA at ${wholePercent(ours.tuned.hpaTarget)}` : "";
  return verdict("use-forewarm", ours, `Use Forewarm${how}: ${against(ours.tuned, alone.present)}.`, [
    `Keep coverage at ${scenario.target.coverage}, and ${hpaAdvice(scenario, ours)}.`,
    ...(isRetuned ? [`Forewarm with no retune: ${against(ours.present, alone.present)}.`] : []),
    ...(alone.tuned === alone.present ? [] : [`A retune with no Forewarm: ${against(alone.tuned, alone.present)}.`]),
  ]);
}
