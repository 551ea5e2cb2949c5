import { mean } from "d3-array";
import { Duration } from "luxon";
import { messageOf, TargetError } from "../../errors.ts";
import type { WorkloadReference } from "../../floor/autoscaler.ts";
import type { Notice } from "../../floor/reasons.ts";
import { type Columns, type Measurements, MINUTES_PER_STEP, STEP_MS } from "../../learning/measurements.ts";
import { MINUTE_DIGITS, roundSample, STEP_DIGITS } from "../../store/history-columns.ts";
import { alignDown, MINUTE_MS, type TimeRange } from "../../time.ts";
import { isRate } from "../samples.ts";
import type { Prometheus, QueryRange } from "./client.ts";
import { readyReplicasQuery } from "./cluster-queries.ts";
import {
  crossCheck,
  eraseIncompleteMinutes,
  FIRST_SCRAPE_MS,
  type ReadyReplicas,
  type Shortfall,
} from "./cross-check.ts";
import { queryAll } from "./promql.ts";
import { arrivedShareQuery, healthQueries, latencyQueries, minuteQueries, stepQueries } from "./queries.ts";
import { describeLabels, type LabelledSamples } from "./reply.ts";
import type { ModelSeries } from "./series.ts";

// A period starts at a whole step and ends at a whole minute. It is at most a week long.

/** What was read for one period. */
export interface PeriodSamples {
  measurements: Measurements;
  shortfalls?: Shortfall[];
  badSamples?: number;
  notices?: Notice[];
}

export interface ModelReading {
  series: ModelSeries;
  withLatency: boolean;
  withHealth: boolean;
  /** Whether the period ends now, so that its last samples may not have arrived. */
  isNewest: boolean;
  /** Absent if the cluster cannot say how many replicas should have been scraped. */
  cluster: (Omit<ReadyReplicas, "recorded"> & { workload: WorkloadReference }) | undefined;
}

function gridOf({ fromMs, toMs }: TimeRange, stepMs: number): QueryRange {
  return { firstMs: fromMs + stepMs, lastMs: alignDown(toMs, stepMs), stepMs };
}

function lengthOf({ firstMs, lastMs, stepMs }: QueryRange): number {
  return (lastMs - firstMs) / stepMs + 1;
}

function toColumn(samples: LabelledSamples["samples"], grid: QueryRange): Float64Array {
  const digits = grid.stepMs === STEP_MS ? STEP_DIGITS : MINUTE_DIGITS;
  const values = new Float64Array(lengthOf(grid)).fill(NaN);
  for (const [timeMs, value] of samples) {
    if (isRate(value)) values[Math.round((timeMs - grid.firstMs) / grid.stepMs)] = roundSample(value, digits);
  }
  return values;
}

async function readColumns<Name extends string>(
  prometheus: Prometheus,
  queries: Partial<Record<Name, string | undefined>>,
  grid: QueryRange,
): Promise<Columns<Name>> {
  const found = Object.entries<LabelledSamples[] | undefined>(await queryAll(prometheus, queries, grid));
  return Object.fromEntries(found.map(([name, all]) => [name, toColumn(all![0]!.samples, grid)])) as Columns<Name>;
}

export async function readModel(
  prometheus: Prometheus,
  { series, withLatency, withHealth, isNewest, cluster }: ModelReading,
  period: TimeRange,
): Promise<PeriodSamples> {
  const [steps, minuteSteps] = [gridOf(period, STEP_MS), gridOf(period, MINUTE_MS)];
  const empty = { startMs: period.fromMs, length: lengthOf(steps), columns: {} };
  if (series.labellings.length === 0) return { measurements: empty };

  const checked = series.showsPods ? cluster : undefined;
  const readyQuery = checked && readyReplicasQuery(series, checked.workload, STEP_MS + FIRST_SCRAPE_MS);
  const arrivedQuery = isNewest ? arrivedShareQuery(series) : undefined;
  const extraQueries = { ...(withLatency && latencyQueries(series)), ...(withHealth && healthQueries(series)) };
  const notices: Notice[] = [];
  const [{ recorded, ...columns }, { scrapedReplicas, scrapes, arrived, ...minutes }, extras] = await Promise.all([
    readColumns(prometheus, { ...stepQueries(series), recorded: readyQuery }, steps),
    readColumns(prometheus, { ...minuteQueries(series), arrived: arrivedQuery }, minuteSteps),
    // Histograms make this the heaviest query, and demand is useful without it.
    readColumns(prometheus, extraQueries, steps).catch((error: unknown) => {
      notices.push({ code: "extras-not-read", message: messageOf(error) });
    }),
  ]);
  const measurements = { ...empty, columns: { ...columns, ...extras }, minutes };
  const none = toColumn([], minuteSteps);
  const coverage = { scrapedReplicas: scrapedReplicas ?? none, scrapes: scrapes ?? none };
  const shortfalls = crossCheck(measurements, coverage, series.scrapeMs, checked && { ...checked, recorded });
  if (arrived) eraseIncompleteMinutes(measurements, arrived);
  return { measurements, shortfalls, notices };
}

const UNITS = { ms: "milliseconds", s: "seconds", m: "minutes", h: "hours", d: "days", w: "weeks", y: "years" };

/** A query that averages over five minutes or more cannot show the busiest minute, however often it is evaluated. */
function showsMinutes(query: string): boolean {
  const windows = [...query.replaceAll(/"(\\.|[^"\\])*"/g, "").matchAll(/\[\s*((?:\d+[a-z]+)+)\s*[\]:]/g)];
  const lengthsMs = windows.map(([, text]) => {
    const parts = [...text!.matchAll(/(\d+)(ms|[smhdwy])/g)];
    const amounts = parts.map(([, amount, unit]) => [UNITS[unit as keyof typeof UNITS], Number(amount)]);
    return Duration.fromObject(Object.fromEntries(amounts)).toMillis();
  });
  return lengthsMs.length === 0 || Math.min(...lengthsMs) < STEP_MS || /\birate\s*\(/.test(query);
}

function stepMeans(minutes: Float64Array, length: number): Float64Array {
  return Float64Array.from({ length }, (_, step) =>
    roundSample(mean(minutes.subarray(step * MINUTES_PER_STEP, (step + 1) * MINUTES_PER_STEP)) ?? NaN, STEP_DIGITS),
  );
}

export async function readQuery(prometheus: Prometheus, query: string, period: TimeRange): Promise<PeriodSamples> {
  const grid = gridOf(period, showsMinutes(query) ? MINUTE_MS : STEP_MS);
  const found = await prometheus.range(query, grid);
  const [first, second] = found;
  if (first && second) {
    const examples = `${describeLabels(first.labels)} and ${describeLabels(second.labels)}`;
    throw new TargetError(
      "several-series",
      `The query gives ${found.length} series, such as ${examples}. Wrap it in sum().`,
    );
  }
  const samples = first?.samples ?? [];
  const [requests, length] = [toColumn(samples, grid), lengthOf(gridOf(period, STEP_MS))];
  const read =
    grid.stepMs === STEP_MS
      ? { columns: { requests } }
      : { columns: { requests: stepMeans(requests, length) }, minutes: { requests } };
  return {
    measurements: { startMs: period.fromMs, length, ...read },
    badSamples: samples.filter(([, value]) => !isRate(value)).length,
  };
}
