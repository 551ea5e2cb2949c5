import { EVIDENCE_WINDOW_MS } from "../../learning/evidence.ts";
import { type ModelDemand, objectOf } from "../../target.ts";
import type { TimeRange } from "../../time.ts";
import type { HistoryRequest } from "../source.ts";
import type { Prometheus } from "./client.ts";
import { findsNeighbour, type HasPod, hasTakenOver, refuseSeveralSites } from "./neighbours.ts";
import { type ModelReading, type PeriodSamples, readModel, readQuery } from "./period.ts";
import { probe } from "./probe.ts";
import { inNamespace, type Owner, selectSeries } from "./scope.ts";
import type { ModelSeries } from "./series.ts";

/** Reads one target's samples, period by period. */
export interface Reader {
  /** Those of the newest period. */
  series?: ModelSeries;
  hasNeighbour?: boolean;
  /** The stored history left out pods that count now, so all of it must be read again. */
  hasPredecessor?: boolean;
  read(period: TimeRange): Promise<PeriodSamples>;
}

export function needsHealth({ config }: HistoryRequest): boolean {
  return config.demand?.kind === "model" && config.replica.capacityRps === undefined;
}

/** Without a readiness probe, a pod is ready long before it has metrics. */
function readinessOf({ autoscaler: { live }, workload, stored }: HistoryRequest): ModelReading["cluster"] {
  if (!live || workload?.hasProbe === false) return undefined;
  return { workload: live.workload, replicas: workload?.replicas ?? [], remembered: stored?.shortSteps ?? [] };
}

/** The newest period decides whose pods count. The labels are found anew in each period, since scrape configs change. */
async function modelReader(
  prometheus: Prometheus,
  hasPod: HasPod,
  model: ModelDemand,
  request: HistoryRequest,
  newest: TimeRange,
): Promise<Reader> {
  const { config, autoscaler, workload, stored, tickMs } = request;
  const [{ namespace, name }, reference] = [objectOf(config), autoscaler.live?.workload];
  const podNames = workload?.podNames ?? [];
  const owner: Owner = { model, namespace, workloadName: reference?.name ?? name, workload: reference, podNames };
  const placed = inNamespace(owner, await probe(prometheus, model, namespace, newest));
  refuseSeveralSites(owner, placed);
  const hasPredecessor = !!stored?.hasNeighbour && (await hasTakenOver(owner, placed, hasPod, stored, tickMs));
  const hasNeighbour =
    !!reference && !hasPredecessor && (stored?.hasNeighbour || (await findsNeighbour(owner, placed, hasPod)));
  const series = selectSeries(owner, placed, hasNeighbour);
  const cluster = readinessOf(request);
  async function read(period: TimeRange): Promise<PeriodSamples> {
    const isNewest = period === newest;
    const inPeriod = isNewest
      ? series
      : selectSeries(owner, inNamespace(owner, await probe(prometheus, model, namespace, period)), hasNeighbour);
    const withLatency = period.toMs > tickMs - EVIDENCE_WINDOW_MS;
    const withHealth = withLatency && needsHealth(request);
    return readModel(prometheus, { series: inPeriod, withLatency, withHealth, isNewest, cluster }, period);
  }
  return { series, hasNeighbour: hasNeighbour && !!series.scope, hasPredecessor, read };
}

export async function openReader(
  prometheus: Prometheus,
  hasPod: HasPod,
  request: HistoryRequest,
  newest: TimeRange,
): Promise<Reader> {
  const demand = request.config.demand!;
  if (demand.kind === "model") return modelReader(prometheus, hasPod, demand, request, newest);
  return { read: (period) => readQuery(prometheus, demand.query, period) };
}
