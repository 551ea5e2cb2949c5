import pMap from "p-map";
import { describeObject } from "../src/autoscalers/kinds.ts";
import { checkGracePeriod, checkHistory, checkPeak, checkScaling, nextWindows } from "../src/diagnosis/checks.ts";
import { type Diagnosis, type Finding, fromNotice } from "../src/diagnosis/finding.ts";
import { checkSharing, type Planned } from "../src/diagnosis/pools.ts";
import { checkSeries, suggestSeries } from "../src/diagnosis/series.ts";
import { noticeOf } from "../src/errors.ts";
import type { LiveAutoscaler } from "../src/floor/autoscaler.ts";
import type { Plan, TargetResult } from "../src/floor/result.ts";
import type { Inspector } from "../src/kubernetes/inspect.ts";
import type { Group } from "../src/pool/groups.ts";
import { dayQuantile, servedModels } from "../src/sources/prometheus/survey.ts";
import { objectOf, type TargetConfig } from "../src/target.ts";
import { eachGroup } from "../src/tick/each-target.ts";
import { observe } from "../src/tick/observe.ts";
import { planGroup } from "../src/tick/plan.ts";
import { observeGroup } from "../src/tick/pool-observe.ts";
import type { Services } from "../src/tick/services.ts";
import type { Observation } from "../src/tick/types.ts";

export interface DoctorServices extends Services {
  inspector: () => Promise<Inspector>;
}

/** The doctor has a finding of its own for each of these. */
const HAS_OWN_FINDING = /^(short-history|no-forecast|capped-|pool-short)/;

/** A failed check becomes a finding, and the other checks still run. */
function attempt(check: () => Promise<Finding[]>): Promise<Finding[]> {
  return check().catch((error: unknown) => [fromNotice(noticeOf(error))]);
}

async function checkObject(
  { inspector, cluster }: DoctorServices,
  { value, maximum, otherInstall, live }: LiveAutoscaler,
): Promise<Finding[]> {
  const owner = otherInstall?.renewedMs ? ` The install ${otherInstall.install} sets it.` : "";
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

/** An object that cannot be read is reported, and its history is still checked. */
async function observeAnyway(services: Services, config: TargetConfig, nowMs: number): Promise<Observation> {
  try {
    return await observe(services, config, nowMs);
  } catch (error) {
    const observation = await observe({ ...services, cluster: undefined }, config, nowMs);
    return { ...observation, notices: [noticeOf(error), ...observation.notices] };
  }
}

type Examined = Planned & Pick<Diagnosis, "name" | "findings">;

async function examine(services: DoctorServices, observation: Observation, plan: Plan): Promise<Examined> {
  const { target, autoscaler, workload, nowMs } = observation;
  const findings: Finding[] = [
    ...(autoscaler.live ? await attempt(() => checkObject(services, autoscaler as LiveAutoscaler)) : []),
    ...(await attempt(async () => (await services.inspector()).permissions(objectOf(target)))),
    ...plan.notices.filter(({ code }) => !HAS_OWN_FINDING.test(code)).map(fromNotice),
    ...(await attempt(() => checkDemand(services, observation))),
    ...checkSeries(target, observation.history, workload),
    ...Object.entries(plan.basis.origins).map(([input, message]): Finding => ({
      code: input === "coldStart" ? "cold-start" : input,
      level: "ok",
      message,
    })),
    checkPeak(plan),
    ...nextWindows(target, nowMs),
  ];
  return { name: target.name, target, timeline: plan.timeline, workload, findings };
}

async function examineGroup(
  services: DoctorServices,
  group: Group,
  nowMs: number,
): Promise<(Examined | TargetResult)[]> {
  const { observations, failures, supply } = await observeGroup(services, group, (config) =>
    observeAnyway(services, config, nowMs),
  );
  // A doctor that runs on another machine is not the install that owns the object.
  const asOwner = observations.map((each) => ({
    ...each,
    autoscaler: { ...each.autoscaler, otherInstall: undefined },
  }));
  const plans = planGroup(asOwner, supply);
  return [
    ...failures,
    ...(await pMap(plans, (plan, index) => examine(services, observations[index]!, plan), { concurrency: 8 })),
  ];
}

function toDiagnosis(name: string, findings: Finding[]): Diagnosis {
  const distinct = findings.filter(
    ({ message }, index) => findings.findIndex((other) => other.message === message) === index,
  );
  return { name, status: distinct.some(({ level }) => level === "failure") ? "failed" : "ok", findings: distinct };
}

/** Checks each target, from Prometheus to the pods. Nothing is written. `fleet` includes the targets that are left out. */
export async function doctor(
  services: DoctorServices,
  targets: readonly TargetConfig[],
  nowMs: number,
  fleet = targets,
): Promise<Diagnosis[]> {
  const namespaces = [...new Set(targets.flatMap(({ object }) => object?.namespace ?? []))];
  const quotas = await pMap(namespaces, (namespace) => services.cluster.listQuotas(namespace).catch(() => []), {
    concurrency: 8,
  });
  const results = await eachGroup<Examined>(targets, fleet, (group) => examineGroup(services, group, nowMs));
  const examined = results.filter((result) => "findings" in result);
  return results.map((result) =>
    toDiagnosis(
      result.name,
      "findings" in result
        ? [...result.findings, ...checkSharing(result, examined, quotas.flat())]
        : result.notices.map(fromNotice),
    ),
  );
}
