import { least } from "d3-array";
import { type Outcome, POLICY_NAMES, type Trial } from "../backtest/compare.ts";
import type { Backtest } from "../backtest/result.ts";
import { signalOf } from "../backtest/hpa-model.ts";
import { counted, dateAndTime, figure, percent, rate, span, wholePercent } from "../wording.ts";
import { cost, gpuHours, money } from "./cost.ts";

/** The first column names the row; the others hold figures. */
export interface FigureTable {
  head: string[];
  rows: string[][];
}

function trialHead({ target }: Backtest): string[] {
  return ["GPU-hours", ...(target.gpuHourPrice === undefined ? [] : ["Cost"]), "Unserved", "Minutes short"];
}

function trialCells({ target }: Backtest, { replicaHours, unserved, minutesShort }: Trial): string[] {
  const amount = cost(target, replicaHours);
  const price = amount === undefined ? [] : [money(target, amount)];
  return [figure(gpuHours(target, replicaHours)), ...price, percent(unserved), figure(minutesShort)];
}

export interface Contender {
  name: string;
  outcome: Outcome;
  trial: Trial;
}

/** Each policy on the HPA as it is and, where that pays, on a retuned one. */
export function contenders({ outcomes }: Backtest): Contender[] {
  return outcomes.flatMap((outcome) => {
    const { policy, present, tuned } = outcome;
    const name = POLICY_NAMES[policy];
    const retuned = {
      name: `${name}${policy === "hpa-alone" ? "" : ", HPA"} at ${wholePercent(tuned.hpaTarget)}`,
      outcome,
      trial: tuned,
    };
    if (tuned === present) return [{ name, outcome, trial: present }];
    return policy === "forewarm" || policy === "hpa-alone" ? [{ name, outcome, trial: present }, retuned] : [retuned];
  });
}

export function policyTable(backtest: Backtest): FigureTable {
  return {
    head: ["Policy", ...trialHead(backtest), "Changes a day", "Waste"],
    rows: contenders(backtest).map(({ name, outcome, trial }) => [
      name,
      ...trialCells(backtest, trial),
      outcome.changesPerDay.toFixed(0),
      trial.waste.toFixed(2),
    ]),
  };
}

export function coverageTable(backtest: Backtest): FigureTable {
  return {
    head: ["Forewarm's coverage", ...trialHead(backtest)],
    rows: backtest.trades.map((trade) => [
      `${trade.coverage}${trade.coverage === backtest.target.coverage ? " (set)" : ""}`,
      ...trialCells(backtest, trade),
    ]),
  };
}

const QUEUE_CAVEAT =
  "With nothing waiting it then falls to the floor, and is overloaded again. One with a second metric would do better.";

/** What was replayed, and on which assumptions. */
export function conditions({ target, range, hpa, origins }: Backtest): string[] {
  const { timezone, capacityRps, coldStartMs, maxFloor, gpusPerReplica = 1 } = target;
  return [
    ...Object.values(origins),
    `Replayed ${dateAndTime(range.fromMs, timezone)} to ${dateAndTime(range.toMs, timezone)} (${timezone}).`,
    `A replica has ${counted(gpusPerReplica, "GPU")}, serves ${rate(capacityRps)} and starts in ${span(coldStartMs)}.`,
    `The simulated HPA scales on ${signalOf(hpa)} and waits ${span(hpa.scaleDownWindowMs)} to scale down.`,
    ...(maxFloor === undefined ? [] : [`maxFloor caps Forewarm's forecast at ${maxFloor}, and no other policy.`]),
    ...(hpa.kind === "queue" ? [QUEUE_CAVEAT] : []),
  ];
}

export function wasteNotes({ target: { coverage }, outcomes }: Backtest): string[] {
  const price = figure(coverage / (1 - coverage));
  const isBeaten = least(outcomes, ({ tuned }) => tuned.waste)!.policy !== "foresight";
  return [
    `Waste is (idle + ${price} x unserved replica-hours) / replica-hours of demand.`,
    "A minute is short if any demand goes unserved.",
    ...(isBeaten ? ["Perfect foresight serves all demand, even where a replica is not worth its cost."] : []),
  ];
}
