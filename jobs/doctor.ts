import {
  checkGracePeriod,
  checkHistory,
  checkPeak,
  checkReaction,
  nextWindows,
  suggestSeries,
} from "../src/diagnosis/checks.ts";
import { type Diagnosis, type Finding, fromNotice } from "../src/diagnosis/finding.ts";
import { tickOf } from "../src/tick/decide.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { type LiveScaler, UNBOUNDED_SCALER } from "../src/floor/autoscaler.ts";
import type { Inspector } from "../src/kubernetes/inspect.ts";
import { dayQuantile, servedModels } from "../src/sources/prometheus/survey.ts";
import { describeObject, objectOf, type Target } from "../src/target.ts";
import { eachTarget, noticeOf } from "../src/tick/each-target.ts";
import { type Reading, readOutlook } from "./outlook.ts";
import { planFrom } from "./plan.ts";
import type { Services } from "../src/tick/services.ts";

export interface DoctorServices extends Services {
  inspector: () => Promise<Inspector>;
}

/** The doctor has a finding of its own for each of these. */
const TOLD_OTHERWISE = /^(short-history|no-forecast|capped-)/;

/** A broken link is a finding, and the other links are still checked. */
function attempt(check: () => Promise<Finding[]>): Promise<Finding[]> {
  return check().catch((error: unknown) => [fromNotice(noticeOf(error))]);
}

async function checkObject({ inspector }: DoctorServices, target: Target, scaler: LiveScaler): Promise<Finding[]> {
  const object = objectOf(target);
  const { findings, metricFailure } = await (await inspector()).surroundings(object);
  const message = `${describeObject(object)} has a floor of ${scaler.value ?? 0} and a maximum of ${scaler.maximum}.`;
  return [{ code: "object", level: "ok", message }, ...findings, checkReaction(scaler.reaction, metricFailure)];
}

async function checkDemand({ prometheus }: Services, reading: Reading, nowMs: number): Promise<Finding[]> {
  const { target, history, trouble, workload } = reading;
  if (!prometheus || !target.demand) return [];
  if (target.demand.kind !== "model") return history ? [checkHistory(history)] : [];
  if (trouble?.code === "no-series") return [suggestSeries(target.demand, await servedModels(prometheus, nowMs))];
  if (!history || trouble) return [];
  const longSeconds = await dayQuantile(prometheus, target.demand, "e2e_request_latency_seconds", 0.99, nowMs);
  return [
    checkHistory(history),
    ...(workload && longSeconds ? [checkGracePeriod(workload.gracePeriodSeconds, longSeconds)] : []),
  ];
}

async function diagnose(services: DoctorServices, target: Target, nowMs: number): Promise<Diagnosis> {
  let scaler: LiveScaler | undefined;
  const aboutObject = await attempt(async () => {
    scaler = await services.cluster.read(objectOf(target));
    return checkObject(services, target, scaler);
  });
  const permissions = await attempt(async () => (await services.inspector()).permissions(objectOf(target)));
  const reading = await readOutlook(services, target, tickOf(target, nowMs), scaler);
  const plan = planFrom(reading, scaler ?? UNBOUNDED_SCALER, nowMs);
  const findings: Finding[] = [
    ...aboutObject,
    ...permissions,
    ...plan.notices.filter(({ code }) => !TOLD_OTHERWISE.test(code)).map(fromNotice),
    ...(await attempt(() => checkDemand(services, reading, nowMs))),
    ...Object.entries(reading.origins).map(([input, message]): Finding => ({
      code: input === "capacity" ? input : "cold-start",
      level: "ok",
      message,
    })),
    checkPeak(plan),
    ...nextWindows(reading.target, nowMs),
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

/** Checks each link from Prometheus to the pods. Nothing is written. */
export function doctor(
  services: DoctorServices,
  targets: readonly Target[],
  nowMs: number,
): Promise<(Diagnosis | TargetResult)[]> {
  return eachTarget(targets, (target) => diagnose(services, target, nowMs));
}
