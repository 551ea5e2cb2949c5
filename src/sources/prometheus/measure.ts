import { max } from "d3-array";
import { messageOf, TargetError } from "../../errors.ts";
import type { Autoscaler } from "../../floor/autoscaler.ts";
import type { Notice } from "../../floor/reasons.ts";
import type { Workload } from "../../floor/workload.ts";
import { EVIDENCE_WINDOW_MS } from "../../learning/evidence.ts";
import { type ColumnName, lastSampleMs, type Measurements, overlay, STEP_MS } from "../../learning/measurements.ts";
import { HOUR_MS } from "../../time.ts";
import { badSamples, isRate } from "../samples.ts";
import type { Prometheus, QueryRange } from "./client.ts";
import { fillIdleSteps } from "./idle.ts";
import { type ColumnQueries, combined, demandQueries, type DemandQuery, healthQueries } from "./queries.ts";
import { describeLabels, type LabelledSamples } from "./reply.ts";

export interface MeasureRequest {
  demand: DemandQuery;
  /** The window to fill, with what is already known of it. */
  known: Measurements;
  withHealth: boolean;
  autoscaler: Autoscaler;
  workload?: Workload | undefined;
}

/** Samples can reach Prometheus late, as after a remote write that fell behind, so this much is read again. */
const REREAD_MS = 3 * HOUR_MS;
const WHOLE_STEP_SHARE = 0.75;

function stepsAfter(known: Measurements, column: ColumnName, reachMs = Infinity): QueryRange {
  const lastMs = known.startMs + known.length * STEP_MS;
  const newMs = (lastSampleMs(known, column) ?? -Infinity) - REREAD_MS;
  return { firstMs: Math.max(known.startMs + STEP_MS, lastMs - reachMs, newMs), lastMs, stepMs: STEP_MS };
}

/** Four digits are finer than any forecast, pack small, and make a stored sample equal to one read anew. */
function toMeasurements(found: [string, LabelledSamples["samples"]][], { firstMs, lastMs }: QueryRange): Measurements {
  const length = (lastMs - firstMs) / STEP_MS + 1;
  const columns = found.map(([name, samples]) => {
    const values = new Float64Array(length).fill(NaN);
    for (const [timeMs, value] of samples) {
      if (isRate(value)) values[Math.round((timeMs - firstMs) / STEP_MS)] = Number(value.toPrecision(4));
    }
    return [name, values];
  });
  return { startMs: firstMs - STEP_MS, length, columns: Object.fromEntries(columns) };
}

/** Where scrapes miss the start or end of a step, `rate()` reads as if the traffic had. One scrape fewer is jitter. */
function partlyScraped(scrapes: LabelledSamples["samples"]): Set<number> {
  const partial = scrapes.filter(([, count], index) => {
    const usual = max(scrapes.slice(Math.max(0, index - 2), index + 3), ([, other]) => other)!;
    return count < Math.min(WHOLE_STEP_SHARE * usual, usual - 1);
  });
  return new Set(partial.map(([timeMs]) => timeMs));
}

async function readColumns(prometheus: Prometheus, queries: ColumnQueries, steps: QueryRange): Promise<Measurements> {
  const found = await prometheus.range(combined(queries), steps);
  const { scrapes = [], ...columns } = Object.fromEntries(
    found.map(({ labels, samples }) => [labels.column!, samples]),
  );
  const partial = partlyScraped(scrapes);
  return toMeasurements(
    Object.entries(columns).map(([name, samples]) => [name, samples.filter(([timeMs]) => !partial.has(timeMs))]),
    steps,
  );
}

async function readQuery(prometheus: Prometheus, query: string, steps: QueryRange): Promise<[Measurements, Notice[]]> {
  const found = await prometheus.range(query, steps);
  const [first, second] = found;
  if (first && second) {
    const examples = `${describeLabels(first.labels)} and ${describeLabels(second.labels)}`;
    throw new TargetError(
      "several-series",
      `The query gives ${found.length} series, such as ${examples}. Wrap it in sum().`,
    );
  }
  const impossible = first?.samples.filter(([, value]) => !isRate(value)).length ?? 0;
  return [toMeasurements(first ? [["requests", first.samples]] : [], steps), badSamples(impossible)];
}

function noSeries(demand: DemandQuery): TargetError {
  const [query, settings] =
    demand.kind === "model"
      ? [demandQueries(demand).requests, "the model name, labels and metricPrefix"]
      : [demand.query, "the query"];
  return new TargetError(
    "no-series",
    `Prometheus has no samples for ${query}. Check ${settings}, or run \`forewarm doctor\`.`,
  );
}

/** A Prometheus that lost its disk also lost the hour that is not stored yet, which may have held a surge. */
function refuseForgetful(all: Measurements, fresh: Measurements): void {
  const reread = all.columns.requests!.subarray((fresh.startMs - all.startMs) / STEP_MS);
  if (lastSampleMs(fresh, "requests") !== undefined || reread.at(-1) === 0 || !reread.some((rate) => rate > 0)) return;
  throw new TargetError(
    "no-series",
    "Prometheus no longer has the samples that it gave before. Check that it keeps its data, and scrapes the pods.",
  );
}

/** Asks Prometheus for what is not known yet, and gives the whole window. */
export async function measure(
  prometheus: Prometheus,
  request: MeasureRequest,
): Promise<{ measurements: Measurements; notices: Notice[] }> {
  const { demand, known, withHealth, autoscaler, workload } = request;
  const steps = stepsAfter(known, "requests");
  const [fresh, notices] =
    demand.kind === "model"
      ? [await readColumns(prometheus, demandQueries(demand), steps), [] as Notice[]]
      : await readQuery(prometheus, demand.query, steps);
  const goOnWithout = (error: unknown): number => notices.push({ code: "extras-not-read", message: messageOf(error) });
  const layers = [known, fresh];
  if (withHealth && demand.kind === "model") {
    // Histograms make this the heavier query, and demand is worth having without it.
    await readColumns(prometheus, healthQueries(demand), stepsAfter(known, "leastWaiting", EVIDENCE_WINDOW_MS)).then(
      (health) => layers.push(health),
      goOnWithout,
    );
  }
  const measurements = overlay(known.startMs, known.length, layers);
  if (lastSampleMs(measurements, "requests") === undefined) throw noSeries(demand);
  if (autoscaler.live)
    await fillIdleSteps(prometheus, measurements, { demand, autoscaler, workload }, steps.firstMs).catch(goOnWithout);
  refuseForgetful(measurements, fresh);
  return { measurements, notices };
}
