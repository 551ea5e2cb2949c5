import { isNoLater } from "../backtest/choose.ts";
import { hasKnownThreshold, type Option } from "../backtest/compare.ts";
import { isCoarse } from "../backtest/evidence.ts";
import { fleetTotals } from "../backtest/fleet.ts";
import { POLICY_NAMES } from "../backtest/policies.ts";
import type { PoolBacktest, PoolTrial } from "../backtest/pool/backtest.ts";
import type { Backtest } from "../backtest/result.ts";
import { type Totals, totalsOf } from "../backtest/totals.ts";
import type { Outcome, Trial } from "../backtest/trial.ts";
import { figure, percent, wholePercent } from "../wording.ts";
import { money } from "./cost.ts";

/** The tables of a backtest, for both the terminal and the page. The first column names the row. */
export interface FigureTable {
  head: string[];
  rows: { cells: string[]; isMarked: boolean }[];
}

function totalsHead({ cost }: Totals): string[] {
  return ["Late", "GPU-hours", ...(cost === undefined ? [] : ["Cost"]), "Pod starts"];
}

function totalsCells({ target }: Backtest, { gpuHours, cost, late, podStarts }: Totals): string[] {
  return [percent(late), figure(gpuHours), ...(cost === undefined ? [] : [money(target, cost)]), figure(podStarts)];
}

/** "Forewarm, threshold 90%" */
export function trialName(backtest: Backtest, trial: Trial): string {
  const hasCron = trial.policy === "hpa-alone" && backtest.cronReplicas !== undefined;
  const name = hasCron ? "HPA and cron triggers" : POLICY_NAMES[trial.policy];
  if (trial === backtest.today) return `${name} (today)`;
  return trial.isRetuned ? `${name}, threshold ${wholePercent(trial.simulated.hpa.threshold!)}` : name;
}

/** The HPA alone and Forewarm are shown with and without a new threshold; the others only at their best. */
function shownTrials<Result>(outcomes: Outcome<Result>[]): Result[] {
  return outcomes.flatMap(({ policy, present, tuned }) =>
    policy === "forewarm" || policy === "hpa-alone" ? [...new Set([present, tuned])] : [tuned],
  );
}

function markAdvised(name: string, isAdvised: boolean): string {
  return isAdvised && !name.endsWith("(today)") ? `${name} (advised)` : name;
}

export function policyTable(backtest: Backtest): FigureTable {
  const totals = (trial: Trial): Totals => totalsOf([backtest], [trial]);
  return {
    head: ["Policy", ...totalsHead(totals(backtest.today)), "Waste"],
    rows: shownTrials(backtest.outcomes).map((trial) => ({
      cells: [
        markAdvised(trialName(backtest, trial), trial === backtest.advised),
        ...totalsCells(backtest, totals(trial)),
        trial.waste.toFixed(2),
      ],
      isMarked: trial === backtest.advised,
    })),
  };
}

function warningFor(option: Option, backtest: Backtest): string | undefined {
  const { today, hpa } = backtest;
  if (option.late > today.late) return "more late than today";
  if (!isNoLater(option, today)) return "more late in half of the replay";
  return isCoarse(backtest) && option.simulated.hpa.threshold! > hpa.threshold! ? "not checked for bursts" : undefined;
}

export function optionTable(backtest: Backtest): FigureTable {
  const { options, advised, today, target } = backtest;
  const row = (option: Option): FigureTable["rows"][number] => {
    const { threshold } = option.simulated.hpa;
    const isMarked =
      advised.policy === "forewarm" &&
      option.coverage === target.coverage &&
      threshold === advised.simulated.hpa.threshold;
    const note = isMarked ? "advised" : warningFor(option, backtest);
    const setting = hasKnownThreshold(backtest) ? `, threshold ${wholePercent(threshold!)}` : "";
    const name = `coverage ${option.coverage}${setting}${note ? ` (${note})` : ""}`;
    return { cells: [name, ...totalsCells(backtest, totalsOf([backtest], [option]))], isMarked };
  };
  const head = ["Options for Forewarm", ...totalsHead(totalsOf([backtest], [today]))];
  return { head, rows: options.map(row) };
}

export function poolTable({ outcomes, today, advised, members, supply, verdict }: PoolBacktest): FigureTable {
  const row = (trial: PoolTrial): FigureTable["rows"][number] => {
    const policy = trial.policy === "hpa-alone" ? "HPAs alone" : POLICY_NAMES[trial.policy];
    const setting = trial.threshold === undefined ? "" : `, threshold ${wholePercent(trial.threshold)}`;
    const name = trial === today ? `${policy} (today)` : markAdvised(policy + setting, trial === advised);
    const outcome = outcomes.find(({ tuned }) => tuned === trial && verdict.code !== "cannot-judge");
    const needed = outcome ? (outcome.smallest ? figure(outcome.smallest.gpus) : `over ${supply.gpus}`) : "";
    return { cells: [name, ...totalsCells(members[0]!, trial), needed], isMarked: trial === advised };
  };
  return {
    head: ["Policy", ...totalsHead(today), "GPUs to match today"],
    rows: shownTrials(outcomes).map(row),
  };
}

function shortAdvice(backtest: Backtest): string {
  if (backtest.verdict.code === "cannot-judge") return "No advice";
  return backtest.advised === backtest.today ? "No change" : trialName(backtest, backtest.advised);
}

/** A row for each target, and their total. Each figure is today's, and then the one with the advice. */
export function fleetTable(backtests: readonly Backtest[]): FigureTable {
  const total = fleetTotals(backtests);
  const withCost = total.today.cost !== undefined;
  const cells = (members: readonly Backtest[]): string[] => {
    const { today, advised } = fleetTotals(members);
    const both = (format: (totals: Totals) => string): string => `${format(today)} -> ${format(advised)}`;
    return [
      both(({ late }) => percent(late)),
      both(({ gpuHours }) => figure(gpuHours)),
      ...(withCost ? [`${figure(Math.round(today.cost!))} -> ${money(members[0]!.target, advised.cost!)}`] : []),
      both(({ podStarts }) => figure(podStarts)),
    ];
  };
  return {
    head: ["Target", ...totalsHead(total.today), "Advice"],
    rows: [
      ...backtests.map((each) => ({ cells: [each.name, ...cells([each]), shortAdvice(each)], isMarked: false })),
      { cells: ["Total", ...cells(backtests), ""], isMarked: true },
    ],
  };
}
