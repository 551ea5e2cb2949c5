import { groups, max, mean, range as count } from "d3-array";
import { DateTime } from "luxon";
import type { Notice, Status } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import type { JournalContent } from "../store/journal-read.ts";
import type { TargetConfig } from "../target.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../time.ts";
import { type Figures, figuresOf, priced, type PricedDay } from "./figures.ts";
import type { EarlierSetup, Entry } from "./types.ts";

/** Local dates (yyyy-mm-dd), including both ends. */
export interface DateRange {
  from: string;
  to: string;
}

/** What is drawn for one step of time. */
export interface Point {
  demandRps: number | undefined;
  floor: number | undefined;
  replicas: number | undefined;
  gpus: number | undefined;
}

export interface TargetRange {
  name: string;
  status: Status;
  notices: Notice[];
  config: TargetConfig;
  earlier: EarlierSetup | undefined;
  /** One for each date of the range. Undefined for a day with no record. */
  days: (PricedDay | undefined)[];
  /** From ticks if they were read, and otherwise each day's means. Undefined for a step with no record. */
  points: { fromMs: number; stepMs: number; values: (Point | undefined)[] };
}

export interface RangeReport extends DateRange {
  dates: string[];
  targets: TargetRange[];
  failures: TargetResult[];
}

export interface NamedFigures extends Figures {
  name: string;
}

const STEPS_MS = [5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 2 * HOUR_MS];
const MAX_POINTS = 800;

export function datesIn({ from, to }: DateRange): string[] {
  const first = DateTime.fromISO(from, { zone: "utc" });
  const length = DateTime.fromISO(to, { zone: "utc" }).diff(first, "days").days + 1;
  return count(length).map((days) => first.plus({ days }).toISODate()!);
}

export function timeRangeOf({ from, to }: DateRange, zone: string): TimeRange {
  const toMs = DateTime.fromISO(to, { zone }).plus({ days: 1 }).startOf("day").toMillis();
  return { fromMs: DateTime.fromISO(from, { zone }).toMillis(), toMs };
}

function pointOfDay({
  minutes,
  measuredMinutes,
  requests,
  floorReplicaHours,
  replicaHours,
  gpuHours,
}: PricedDay): Point {
  const hours = minutes / 60;
  return {
    demandRps: measuredMinutes > 0 ? (requests * SECOND_MS) / (measuredMinutes * MINUTE_MS) : undefined,
    floor: floorReplicaHours / hours,
    replicas: replicaHours / hours,
    gpus: gpuHours / hours,
  };
}

function pointsOfTicks(
  entries: readonly Entry[],
  { fromMs, toMs }: TimeRange,
  intervalMs: number,
): TargetRange["points"] {
  const stepMs = Math.max(intervalMs, STEPS_MS.find((each) => (toMs - fromMs) / each <= MAX_POINTS) ?? DAY_MS);
  // What a tick finds is drawn in the interval that ends at it.
  const byStep = new Map(groups(entries, ({ timeMs }) => Math.floor((timeMs - intervalMs - fromMs) / stepMs)));
  const values = count((toMs - fromMs) / stepMs).map((step) => {
    const ticks = byStep.get(step)?.filter(({ source }) => source === "tick");
    return (
      ticks && {
        demandRps: max(ticks, ({ seenRps }) => seenRps),
        floor: max(ticks, ({ previous }) => previous),
        replicas: max(ticks, ({ running }) => running),
        gpus: mean(ticks, ({ running, gpusPerReplica = 1 }) => running && running * gpusPerReplica),
      }
    );
  });
  return { fromMs, stepMs, values };
}

/** `shown` is the time that the charts cover. They are drawn from ticks if `withTicks` is set. */
export function targetRange(
  config: TargetConfig,
  journal: JournalContent,
  dates: readonly string[],
  { shown, withTicks }: { shown: TimeRange; withTicks: boolean },
): TargetRange {
  const days = dates.map((date) => journal.days[date] && priced(journal.days[date], config));
  const points = withTicks
    ? pointsOfTicks(journal.entries, shown, config.intervalMs)
    : { fromMs: shown.fromMs, stepMs: DAY_MS, values: days.map((day) => day && pointOfDay(day)) };
  return { name: config.name, status: "ok", notices: journal.notices, config, earlier: journal.earlier, days, points };
}

export function figuresOfTargets(targets: readonly TargetRange[]): Figures {
  return figuresOf(targets.flatMap(({ days }) => days.filter((day) => day !== undefined)));
}

/** Adds up the targets that share a namespace, and those that share a pool. */
export function groupFigures(targets: readonly TargetRange[]): Record<"namespaces" | "pools", NamedFigures[]> {
  const by = (nameOf: (config: TargetConfig) => string | undefined): NamedFigures[] =>
    groups(targets, ({ config }) => nameOf(config)).flatMap(([name, members]) =>
      name === undefined ? [] : [{ name, ...figuresOfTargets(members) }],
    );
  return { namespaces: by(({ object }) => object?.namespace), pools: by(({ pool }) => pool?.name) };
}
