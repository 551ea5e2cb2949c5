import type { Notice } from "../floor/reasons.ts";
import type { Scaling } from "../floor/autoscaler.ts";
import { wholePercent } from "../wording.ts";
import { type HpaModel, STOCK_HPA } from "./simulated-hpa.ts";

const WAITING = /waiting|queue|pending/i;
const CACHE_USE = /cache_usage/i;
const REQUEST_RATE = /request_success|incoming_requests|requests?[_-](rate|per[_-]second)|\b(rps|qps)\b/i;

/** The share of a replica's capacity at which this metric adds one, where its name tells. */
function utilisationOf({ name, perReplica }: Scaling["metrics"][number], capacityRps: number): number | undefined {
  if (perReplica === undefined || !(perReplica > 0)) return undefined;
  if (REQUEST_RATE.test(name)) return perReplica / capacityRps;
  if (CACHE_USE.test(name)) return perReplica > 1 ? perReplica / 100 : perReplica;
  return undefined;
}

function readHpa({ metrics, scaleDownWindowMs = STOCK_HPA.scaleDownWindowMs }: Scaling, capacityRps: number): HpaModel {
  const targets = metrics.flatMap((metric) => utilisationOf(metric, capacityRps) ?? []);
  if (targets.length > 0) return { kind: "utilisation", target: Math.min(...targets), scaleDownWindowMs };
  const isQueue = metrics.some(({ name }) => WAITING.test(name));
  return { ...STOCK_HPA, scaleDownWindowMs, kind: isQueue ? "queue" : "utilisation" };
}

/** The closest model of a real autoscaler. The user's own settings come first. */
export function modelHpa(
  scaling: Scaling | undefined,
  capacityRps: number,
  given: Partial<HpaModel>,
): { hpa: HpaModel; notices: Notice[] } {
  const { metrics = [] } = scaling ?? {};
  const read = readHpa({ ...scaling, metrics }, capacityRps);
  const { target = read.target, scaleDownWindowMs = read.scaleDownWindowMs } = given;
  const kind = given.kind ?? (given.target === undefined ? read.kind : "utilisation");
  const hpa = { kind, target: kind === "queue" ? 1 : target, scaleDownWindowMs };
  const unknown = metrics.filter(
    (metric) => !WAITING.test(metric.name) && utilisationOf(metric, capacityRps) === undefined,
  );
  if (unknown.length === 0 || given.kind || given.target) return { hpa, notices: [] };
  const message =
    `The autoscaler's metric ${unknown.map(({ name }) => name).join(", ")} cannot be modelled, so it is taken to scale ` +
    `on ${signalOf(hpa)}. Correct that with --hpa-kind and --hpa-target.`;
  return { hpa, notices: [{ code: "hpa-not-modelled", message }] };
}

export function signalOf({ kind, target }: HpaModel): string {
  return kind === "queue" ? "waiting requests" : `${wholePercent(target)} utilisation`;
}
