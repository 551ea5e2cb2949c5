import { messageOf, noticeOf, TargetError } from "../../errors.ts";
import { learnFromSamples } from "../../learning/learn.ts";
import { lastSampleMs } from "../../learning/measurements.ts";
import type { StoredHistory } from "../../store/history-format.ts";
import type { DemandSource } from "../../target.ts";
import type { HistoryRequest, HistorySource, TargetHistory } from "../source.ts";
import { backfillClock, planReading, type ReadingPlan, readOlder, toPeriods } from "./backfill.ts";
import { carryOver, sourceOf } from "./carry-over.ts";
import type { Prometheus } from "./client.ts";
import { fillIdleSteps } from "./idle.ts";
import { metricName } from "./metrics.ts";
import { inWindow, type Measured, merge, refuseLostSamples } from "./measure.ts";
import { needsHealth, openReader, type Reader } from "./reader.ts";
import type { HasPod } from "./neighbours.ts";
import { modelMatchers } from "./series.ts";

const ONLY_OWN_PODS = "Another workload serves this model too, so only this target's own pods are counted.";

function noSeries(demand: DemandSource, { series }: Reader): TargetError {
  const place = series?.scope ? ` in the namespace ${series.scope.namespace}` : "";
  const pods = series?.scope?.workloadName ? ` from the pods of ${series.scope.workloadName}` : "";
  const [wanted, settings] =
    demand.kind === "model"
      ? [
          `${metricName(demand.metricPrefix, "requests", "_total")}{${modelMatchers(demand).join(",")}}${pods}${place}`,
          "the model name, labels and metricPrefix",
        ]
      : [demand.query, "the query"];
  const message = `Prometheus has no samples for ${wanted}. Check ${settings}, or run \`forewarm doctor\`.`;
  return new TargetError("no-series", message);
}

/** Asks Prometheus for what is not known yet, and returns the whole window. */
async function measure(
  prometheus: Prometheus,
  reader: Reader,
  request: HistoryRequest,
  known: StoredHistory | undefined,
  { newest, older }: ReadingPlan,
): Promise<Measured> {
  const recent = await reader.read(newest);
  const periods = toPeriods(older, reader.series);
  const earlier = await readOlder(periods, (period) => reader.read(period), backfillClock(request.signal));
  const measured = merge(request.tickMs, known?.measurements, recent, earlier);
  if (lastSampleMs(measured.measurements, "requests") === undefined) {
    const disagreement = measured.notices.find(({ code }) => code === "samples-disagree");
    if (disagreement) throw new TargetError(disagreement.code, disagreement.message);
    const [unread] = earlier.notices;
    throw unread
      ? new TargetError("no-series", `The last day has no samples. ${unread.message}`)
      : noSeries(request.config.demand!, reader);
  }
  const fromMs = earlier.unreadUntilMs ?? (older.at(-1) ?? newest).fromMs;
  await fillIdleSteps(prometheus, measured.measurements, request, fromMs).catch((error: unknown) =>
    measured.notices.push({ code: "extras-not-read", message: messageOf(error) }),
  );
  refuseLostSamples(measured, recent);
  return measured;
}

type Samples = Pick<TargetHistory, "error" | "series" | "notices"> & Omit<StoredHistory, "source" | "starts">;

function fromStore({ tickMs, stored }: HistoryRequest, known: StoredHistory | undefined): Samples {
  const measurements = inWindow(tickMs, known ? [known.measurements] : []);
  return { measurements, hasNeighbour: stored?.hasNeighbour, capacity: known?.capacity, notices: [] };
}

/** What the store adds to the samples of a changed query. */
function fromEarlierQuery({ tickMs, stored }: HistoryRequest, { measurements }: Measured): Partial<Samples> {
  const carried = stored && carryOver(stored.measurements, measurements);
  return carried ? { measurements: inWindow(tickMs, [carried]), capacity: stored.capacity } : {};
}

/** The stored samples, with the new ones from Prometheus on top. If those cannot be read, the stored ones remain. */
async function readSamples(server: Prometheus | undefined, hasPod: HasPod, request: HistoryRequest): Promise<Samples> {
  const { config, stored, tickMs, signal } = request;
  const known = stored?.source === sourceOf(config.demand) ? stored : undefined;
  if (!config.demand || !server) return fromStore(request, known);
  const prometheus: Prometheus = { range: (query, steps) => server.range(query, steps, signal) };
  const hasHealth = needsHealth(request);
  const unreadUntilMs = hasHealth && !known?.hasHealth ? tickMs : known?.unreadUntilMs;
  const plan = planReading(tickMs, known?.measurements, unreadUntilMs);
  let reader: Reader | undefined;
  try {
    reader = await openReader(prometheus, hasPod, request, plan.newest);
    const { older } = reader.hasPredecessor ? planReading(tickMs, known?.measurements, tickMs) : plan;
    const measured = await measure(prometheus, reader, request, known, { ...plan, older });
    const earlier = known ? { capacity: known.capacity } : fromEarlierQuery(request, measured);
    return { ...measured, ...earlier, series: reader.series, hasNeighbour: reader.hasNeighbour, hasHealth };
  } catch (error) {
    return { ...fromStore(request, known), series: reader?.series, error: noticeOf(error) };
  }
}

/** `prometheus` is absent where every target has only schedules. */
export function prometheusSource(prometheus: Prometheus | undefined, hasPod: HasPod): HistorySource {
  return {
    async read(request) {
      const { config, workload } = request;
      const { error, series, notices, ...samples } = await readSamples(prometheus, hasPod, request);
      const { measurements, hasNeighbour } = samples;
      const { demand, capacity, profile, origins } = learnFromSamples(config, measurements, workload, samples.capacity);
      return {
        error,
        series,
        notices,
        measurements,
        demand: lastSampleMs(measurements, "requests") === undefined ? undefined : demand,
        profile,
        origins: hasNeighbour ? { history: ONLY_OWN_PODS, ...origins } : origins,
        // A mistyped query must not replace the history of the correct one.
        toStore: error ? undefined : { ...samples, source: sourceOf(config.demand), capacity },
      };
    },
  };
}
