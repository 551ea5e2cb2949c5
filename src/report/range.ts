import { groups } from "d3-array";
import { type Figures, figuresOf } from "../journal/figures.ts";
import { figuresOfTargets, groupFigures, type RangeReport, type TargetRange } from "../journal/range.ts";
import { DEFAULTS } from "../target.ts";
import { counted, localDate, nameList, percent } from "../wording.ts";
import { hours, money } from "./cost.ts";
import { figureSentences, orUnknown, type ReportTable, UNKNOWN, withoutEmptyColumns } from "./figures.ts";

const COLUMNS = [
  "Hours recorded",
  "GPU-hours",
  "Cost",
  "Time short",
  "Late",
  "Late before*",
  "GPU-hours saved*",
  "Cost saved*",
];
const GAPS_SHOWN = 6;

export function currencyOf({ targets }: RangeReport): string {
  return targets[0]?.config.currency ?? DEFAULTS.currency;
}

export function rangeSentences({ targets }: RangeReport): string[] {
  return figureSentences(
    figuresOfTargets(targets),
    targets.map(({ config }) => config),
  );
}

export function rangeTitle({ from, to, targets, failures }: RangeReport): string {
  const [only, ...others] = [...targets, ...failures];
  const who = only && others.length === 0 ? only.name : counted(targets.length + failures.length, "target");
  return `${who}, ${from === to ? from : `${from} to ${to}`}`;
}

function row(name: string, figures: Figures, currency: string): string[] {
  const { recordedHours, gpuHours, cost, shortShare, lateShare, simulated } = figures;
  if (gpuHours === null) return [name, "no record", ...COLUMNS.slice(1).map(() => UNKNOWN)];
  const amount = (value: number): string => money({ currency }, value);
  return [
    name,
    hours(recordedHours),
    hours(gpuHours),
    orUnknown(cost, amount),
    orUnknown(shortShare, percent),
    orUnknown(lateShare, percent),
    orUnknown(simulated?.earlierLateShare, percent),
    orUnknown(simulated?.savedGpuHours, hours),
    orUnknown(simulated?.savedCost, amount),
  ];
}

/** A row for each target, then for each namespace and pool, and the total. */
export function rangeTable(report: RangeReport): ReportTable {
  const { targets } = report;
  const currency = currencyOf(report);
  const { namespaces, pools } = groupFigures(targets);
  return withoutEmptyColumns({
    head: ["Target", ...COLUMNS],
    rows: targets.map((target) => row(target.name, figuresOfTargets([target]), currency)),
    totals: [
      ...namespaces.map((figures) => row(`Namespace ${figures.name}`, figures, currency)),
      ...pools.map((figures) => row(`Pool ${figures.name}`, figures, currency)),
      row("Total", figuresOfTargets(targets), currency),
    ],
    firstNumber: 1,
  });
}

export function dayTable({ dates }: RangeReport, target: TargetRange): ReportTable {
  const { days, config } = target;
  return withoutEmptyColumns({
    head: ["Day", ...COLUMNS],
    rows: days.map((day, index) => row(dates[index]!, figuresOf(day ? [day] : []), config.currency)),
    totals: [row("Total", figuresOfTargets([target]), config.currency)],
    firstNumber: 1,
  });
}

/** "2027-01-01 to 2027-01-03, 2027-01-09" */
function missingDates(dates: readonly string[], { days }: TargetRange): string {
  const firsts = days.flatMap((day, index) => (!day && (index === 0 || days[index - 1]) ? [index] : []));
  const gaps = firsts.map((first) => {
    const next = days.findIndex((day, index) => index > first && day);
    const last = (next < 0 ? days.length : next) - 1;
    return last === first ? dates[first]! : `${dates[first]} to ${dates[last]}`;
  });
  return nameList(gaps, GAPS_SHOWN);
}

/** One sentence for the targets that have the same days missing. */
function gapNotes({ dates, targets }: RangeReport): string[] {
  return groups(targets, (target) => missingDates(dates, target))
    .filter(([missing]) => missing !== "")
    .map(([missing, members]) => `No record for ${nameList(members.map(({ name }) => name))} on ${missing}.`);
}

export function earlierNote({ earlier, config }: TargetRange): string[] {
  if (!earlier) return [];
  const { seenMs, minimum, maximum, scaling } = earlier;
  const parts = [
    `minimum ${minimum}`,
    ...(maximum === undefined ? [] : [`maximum ${maximum}`]),
    ...scaling.metrics.map(
      ({ name, perReplica }) => `scaling on ${name}${perReplica ? ` at ${perReplica} a replica` : ""}`,
    ),
    ...(scaling.cronTriggers?.length ? [counted(scaling.cronTriggers.length, "cron trigger")] : []),
  ];
  return [`The earlier set-up, as found on ${localDate(seenMs, config.timezone)}: ${parts.join(", ")}.`];
}

/** What a reader must know to trust the tables. */
export function rangeNotes(report: RangeReport): string[] {
  const { targets } = report;
  const { simulated, recordedHours, cost } = figuresOfTargets(targets);
  const about = (test: (figures: Figures) => unknown, sentence: (names: string) => string): string[] => {
    const names = targets.filter((target) => test(figuresOfTargets([target]))).map(({ name }) => name);
    return names.length > 0 ? [sentence(nameList(names))] : [];
  };
  const noSaving =
    "There is no saving to show, because Forewarm's floor did not apply, or demand or capacity was unknown.";
  return [
    ...(recordedHours > 0
      ? [
          "Hours recorded: the time that ticks recorded. Every figure leaves out the time in which Forewarm did not run.",
          "Time short: the share of time in which demand was above the capacity of the ready replicas.",
          "Late: the share of requests that arrived in that time.",
        ]
      : []),
    ...(simulated
      ? [
          "* Simulated: the same traffic under each autoscaler as Forewarm first found it. A negative saving is an extra cost.",
        ]
      : []),
    ...(recordedHours > 0 && !simulated ? [noSaving] : []),
    ...about(
      (figures) => figures.simulated?.usesStandIn,
      (names) => `A standard HPA was simulated for ${names}, because the earlier autoscaler cannot be modelled.`,
    ),
    ...about(
      (figures) => cost !== null && figures.gpuHours !== null && figures.cost === null,
      (names) => `Costs leave out ${names}. Set gpuHourPrice to include them.`,
    ),
    ...gapNotes(report),
  ];
}
