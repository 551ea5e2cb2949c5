import { groups, mean, sum } from "d3-array";
import { type Notice, NOTICE_STATUS } from "../floor/reasons.ts";
import { firstCap, type Plan, type TargetResult } from "../floor/result.ts";
import { figuresOf } from "../journal/figures.ts";
import type { LastMonth, Yesterday } from "../journal/yesterday.ts";
import { shortagesAhead } from "../pool/shortage.ts";
import { HOUR_MS } from "../time.ts";
import { nameList, wholePercent } from "../wording.ts";
import { cost, gpuHours, gpuHoursAndCost } from "./cost.ts";
import { figureSentences } from "./figures.ts";
import { floorReplicaHours } from "./plan-summary.ts";

/** A plan. In the daily report, it also has what the journal recorded. */
export interface DayReport extends Plan {
  yesterday?: Yesterday | undefined;
  /** Why there is nothing to say about yesterday. */
  noRecord?: string | undefined;
  lastMonth?: LastMonth | undefined;
}

export type Reported = DayReport | TargetResult;

export function isPlanned(report: Reported): report is DayReport {
  return "target" in report;
}

/**
 * What someone should do about one target, including a cap that will limit its floor later in the day. A pool's limit is
 * left out. It needs action only when the pool is short, and that is reported once for the pool.
 */
export function actionsOf(report: Reported): Notice[] {
  const problems = report.notices.filter(({ code }) => NOTICE_STATUS[code] !== "ok" && code !== "pool-short");
  if (!isPlanned(report)) return problems;
  const cap = firstCap(
    report.timeline.filter((tick) => tick.cap?.code !== "capped-by-pool"),
    report.target,
  );
  return cap ? [...problems, cap] : problems;
}

/** Those that need action first, then the most expensive. */
export function byImportance(reports: readonly Reported[]): Reported[] {
  const urgency = (report: Reported): number => (report.status === "failed" ? 2 : Number(actionsOf(report).length > 0));
  const size = (report: Reported): number =>
    isPlanned(report) ? gpuHours(report.target, floorReplicaHours(report)) : 0;
  return reports.toSorted((first, second) => urgency(second) - urgency(first) || size(second) - size(first));
}

/** One entry for each message, so that an outage that affects fifty targets is reported once. */
export function groupedActions(reports: readonly Reported[]): { names: string; message: string }[] {
  const all = byImportance(reports).flatMap((report) =>
    actionsOf(report).map(({ message }) => ({ name: report.name, message })),
  );
  const ofTargets = groups(all, ({ message }) => message).map(([message, members]) => ({
    names: nameList(members.map(({ name }) => name)),
    message,
  }));
  const ofPools = shortagesAhead(reports.filter(isPlanned)).map(({ pool, message }) => ({
    names: `Pool ${pool}`,
    message,
  }));
  return [...ofPools, ...ofTargets];
}

function poolsHeadline(reports: readonly Reported[]): string[] {
  const pools = [...new Set(shortagesAhead(reports.filter(isPlanned)).map(({ pool }) => pool))];
  if (pools.length === 0) return [];
  return [`${pools.length === 1 ? `The pool ${pools[0]}` : `${pools.length} pools`} will be short of GPUs`];
}

function targetsHeadline(reports: readonly Reported[]): string[] {
  const count = reports.filter((report) => actionsOf(report).length > 0).length;
  if (count === 0) return [];
  const who = reports.length === 1 ? reports[0]!.name : `${count} of ${reports.length} targets`;
  return [`${who} ${count === 1 ? "needs" : "need"} action`];
}

export function headline(reports: readonly Reported[]): string {
  const problems = [...poolsHeadline(reports), ...targetsHeadline(reports)];
  if (problems.length > 0) return problems.join(", and ");
  const isObserving = reports.some((report) => isPlanned(report) && report.target.observe);
  const who = reports.length === 1 ? reports[0]!.name : `all ${reports.length} targets`;
  return `The coming day ${isObserving ? "would be" : "is"} covered for ${who}`;
}

export function floorCost(reports: readonly Reported[]): string {
  const plans = reports.filter(isPlanned);
  if (!plans[0]) return "No floor could be planned.";
  const total = sum(plans, (plan) => gpuHours(plan.target, floorReplicaHours(plan)));
  const amounts = plans.map((plan) => cost(plan.target, floorReplicaHours(plan)));
  const amount = gpuHoursAndCost(total, amounts.includes(undefined) ? null : sum(amounts), plans[0].target.currency);
  const observed = plans.filter(({ target }) => target.observe).map(({ name }) => name);
  const notSet = observed.length > 0 ? ` Forewarm only observes ${nameList(observed)}, and sets no floor there.` : "";
  return `Estimated cost of the ${reports.length === 1 ? "floor" : "floors"} for the next 24 hours: ${amount}.${notSet}`;
}

/** Totals leave out the time that was not recorded, so a reader must be told how much that is. */
function partialNote(share: number, period: string): string[] {
  return share > 0 && share < 0.99 ? [`Only ${wholePercent(share)} of the ${period} was recorded.`] : [];
}

/** For all targets together. With one target, its own section says this. */
function yesterdayTotal(plans: readonly DayReport[]): string[] {
  const recorded = plans.flatMap(({ yesterday }) => yesterday ?? []);
  const unrecorded = plans.filter(({ noRecord }) => noRecord).map(({ name }) => name);
  if (plans.length < 2 || recorded.length + unrecorded.length === 0) return [];
  const held = mean(recorded, (yesterday) => yesterday.held);
  const share = mean(recorded, ({ recordedHours, range }) => (recordedHours * HOUR_MS) / (range.toMs - range.fromMs));
  const sentences = [
    ...(recorded.length > 0
      ? figureSentences(
          figuresOf(recorded.map(({ day }) => day)),
          plans.map(({ target }) => target),
        )
      : []),
    ...partialNote(share ?? 0, "day"),
    ...(held === undefined ? [] : [`Demand stayed within the upper forecast ${wholePercent(held)} of the time.`]),
    ...(unrecorded.length > 0 ? [`There is no record for ${nameList(unrecorded)}.`] : []),
  ];
  return [`Yesterday. ${sentences.join(" ")}`];
}

export function lastMonthTotal(plans: readonly DayReport[]): string[] {
  const months = plans.flatMap(({ lastMonth }) => lastMonth ?? []);
  if (!months[0]) return [];
  const figures = figuresOf(months.flatMap(({ days }) => days));
  const share = figures.recordedHours / (plans.length * months[0].daysInMonth * 24);
  const targets = plans.map(({ target }) => target);
  return [`${months[0].name}. ${[...figureSentences(figures, targets), ...partialNote(share, "month")].join(" ")}`];
}

/** A paragraph each for the coming day, yesterday and, on the first of a month, last month. */
export function totals(reports: readonly Reported[]): string[] {
  const plans = reports.filter(isPlanned);
  return [floorCost(reports), ...yesterdayTotal(plans), ...lastMonthTotal(plans)];
}
