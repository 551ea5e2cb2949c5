import { describeObject } from "../src/autoscalers/kinds.ts";
import { TARGET_ANNOTATION } from "../src/config/annotation.ts";
import { seriesOf } from "../src/config/draft.ts";
import {
  checkGracePeriod,
  checkHistory,
  checkPeak,
  checkScaling,
  nextWindows,
  suggestSeries,
} from "../src/diagnosis/checks.ts";
import { type Diagnosis, type Finding, fromNotice } from "../src/diagnosis/finding.ts";
import { noticeOf } from "../src/errors.ts";
import type { LiveAutoscaler } from "../src/floor/autoscaler.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { Inspector } from "../src/kubernetes/inspect.ts";
import { dayQuantile, servedModels } from "../src/sources/prometheus/survey.ts";
import { objectOf, type TargetConfig } from "../src/target.ts";
import { readCandidates } from "../src/tick/candidates.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { observe } from "../src/tick/observe.ts";
import { planDay } from "../src/tick/plan.ts";
import type { ListedAutoscaler, Services } from "../src/tick/services.ts";
import type { Observation } from "../src/tick/types.ts";

export interface DoctorServices extends Services {
  inspector: () => Promise<Inspector>;
}

/** The doctor has a finding of its own for each of these. */
const HAS_OWN_FINDING = /^(short-history|no-forecast|capped-)/;

/** A failed check becomes a finding, and the other checks still run. */
function attempt(check: () => Promise<Finding[]>): Promise<Finding[]> {
  return check().catch((error: unknown) => [fromNotice(noticeOf(error))]);
}

async function checkObject(
  { inspector, cluster }: DoctorServices,
  { value, maximum, otherInstall, live }: LiveAutoscaler,
): Promise<Finding[]> {
  const owner = otherInstall ? ` The install ${otherInstall.install} sets it.` : "";
  const message = `${describeObject(live.reference)} has a floor of ${value ?? 0} and a maximum of ${maximum}.${owner}`;
  const gitOps = await (await inspector()).gitOps(live.reference);
  const { metricFailure } = await cluster.readHpaStatus(live);
  return [{ code: "object", level: "ok", message }, ...gitOps, checkScaling(live.scaling, metricFailure)];
}

async function checkDemand({ prometheus }: Services, observation: Observation): Promise<Finding[]> {
  const { target, workload, nowMs } = observation;
  const { demand: history, error, series } = observation.history;
  if (!prometheus || !target.demand) return [];
  if (target.demand.kind !== "model") return history ? [checkHistory(history)] : [];
  if (error?.code === "no-series")
    return [suggestSeries(series ?? target.demand, await servedModels(prometheus, nowMs))];
  if (!history || !series || error) return [];
  const longSeconds = await dayQuantile(prometheus, series, "requestSeconds", 0.99, nowMs);
  return [
    checkHistory(history),
    ...(workload && longSeconds ? [checkGracePeriod(workload.gracePeriodSeconds, longSeconds)] : []),
  ];
}

async function diagnose(services: DoctorServices, target: TargetConfig, nowMs: number): Promise<Diagnosis> {
  if (target.error) return { name: target.name, status: "failed", findings: [fromNotice(target.error)] };
  let autoscaler: LiveAutoscaler | undefined;
  const aboutObject = await attempt(async () => {
    autoscaler = await services.cluster.read(objectOf(target));
    return checkObject(services, autoscaler);
  });
  const permissions = await attempt(async () => (await services.inspector()).permissions(objectOf(target)));

  const observation = await observe(autoscaler ? services : { ...services, cluster: undefined }, target, nowMs);
  // A doctor on another machine is not the install that owns the object.
  const plan = planDay({ ...observation, autoscaler: { ...observation.autoscaler, otherInstall: undefined } });
  const findings: Finding[] = [
    ...aboutObject,
    ...permissions,
    ...plan.notices.filter(({ code }) => !HAS_OWN_FINDING.test(code)).map(fromNotice),
    ...(await attempt(() => checkDemand(services, observation))),
    ...Object.entries(plan.basis.origins).map(([input, message]): Finding => ({
      code: input === "capacity" ? input : "cold-start",
      level: "ok",
      message,
    })),
    checkPeak(plan),
    ...nextWindows(plan.target, nowMs),
  ];
  const distinct = findings.filter(
    ({ message }, index) => findings.findIndex((other) => other.message === message) === index,
  );
  return {
    name: target.name,
    status: distinct.some(({ level }) => level === "failure") ? "failed" : "ok",
    findings: distinct,
  };
}

/** Checks each target, from Prometheus to the pods. Nothing is written. */
export function doctor(
  services: DoctorServices,
  targets: readonly TargetConfig[],
  nowMs: number,
): Promise<(Diagnosis | TargetResult)[]> {
  return eachTarget(targets, (target) => diagnose(services, target, nowMs));
}

/** Lists the vLLM autoscalers that are not targets, in all namespaces or else in those of the fleet that may be listed. */
export async function findUnmanaged(
  { cluster, prometheus }: Services,
  fleet: readonly TargetConfig[],
  namespaces: readonly string[],
  nowMs: number,
): Promise<Diagnosis[]> {
  const inOwnNamespaces = async (): Promise<ListedAutoscaler[]> =>
    (await Promise.all(namespaces.map((namespace) => cluster.list(namespace).catch(() => [])))).flat();
  const targets = new Set(fleet.map(({ object }) => object && describeObject(object)));
  const others = (await cluster.list(undefined).catch(inOwnNamespaces))
    .map(({ reference }) => reference)
    .filter((object) => !targets.has(describeObject(object)));
  if (!prometheus || others.length === 0) return [];
  const [{ candidates }, served] = await Promise.all([
    readCandidates(cluster, others),
    servedModels(prometheus, nowMs).catch(() => []),
  ]);
  const findings = candidates
    .filter((candidate) => seriesOf(candidate, served).length > 0)
    .map(({ object }): Finding => ({
      code: "not-a-target",
      level: "warning",
      message: `${describeObject(object)} scales vLLM, but is not a target. Add it to targets or, in a namespace under discover, annotate it with ${TARGET_ANNOTATION}.`,
    }));
  return findings.length > 0 ? [{ name: "Other autoscalers", status: "ok", findings }] : [];
}
