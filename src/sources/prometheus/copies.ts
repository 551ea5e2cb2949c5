import { groups, max } from "d3-array";
import { ADDRESS_LABELS, firstLabel, firstValue, JOB_LABELS, type Labels, labelsOf, SCRAPER_LABELS } from "./labels.ts";
import { ENGINE_LABELS } from "./metrics.ts";
import type { Copies } from "./series.ts";

export interface PodSeries {
  labels: Labels;
  /** The pod's name or address. */
  pod: string | undefined;
  createdAt: number | undefined;
}

function groupBy(all: readonly PodSeries[], labels: readonly string[]): PodSeries[][] {
  const keyOf = (series: PodSeries): string =>
    JSON.stringify([series.pod, labels.map((label) => series.labels[label])]);
  return groups(all, keyOf).map(([, members]) => members);
}

function hasSeveralPorts(inOneJob: PodSeries[]): boolean {
  return new Set(inOneJob.map(({ labels }) => /:\d+$/.exec(firstValue(labels, ADDRESS_LABELS) ?? "")?.[0])).size > 1;
}

/**
 * A sidecar that repeats vLLM's metrics also repeats the time at which each counter was created, which two servers never
 * share. Most pods decide, since a pod that has just restarted may show its new time on one port only.
 */
function portsRepeatOneServer(pods: PodSeries[][]): boolean {
  const times = pods
    .map((ports) => new Set(ports.map(({ createdAt }) => createdAt)))
    .filter((each) => !each.has(undefined));
  return times.filter(({ size }) => size === 1).length > times.length / 2;
}

/**
 * Finds engines that are scraped more than once. Series of one pod and engine are copies of each other, unless they are
 * different servers that one job scrapes on different ports. If the series do not surely name single pods, any label
 * may be what tells pods apart. Then only series that differ in nothing but their scraper are copies.
 */
export function findCopies(all: readonly PodSeries[], placeLabels: string[], namesPods: boolean): Copies | undefined {
  const present = labelsOf(all.map(({ labels }) => labels));
  const engineLabels = ENGINE_LABELS.filter((label) => present.includes(label) || label === "finished_reason");
  const jobLabels = JOB_LABELS.filter((label) => present.includes(label));
  const engine = [...placeLabels, ...engineLabels];
  const withSeveralPorts = groupBy(all, [...engine, ...jobLabels]).filter(hasSeveralPorts);
  const serverLabels = namesPods
    ? withSeveralPorts.flat().flatMap(({ labels }) => firstLabel(labels, ADDRESS_LABELS) ?? [])
    : present.filter((label) => !SCRAPER_LABELS.includes(label));
  const withinJobLabels = portsRepeatOneServer(withSeveralPorts) ? [] : serverLabels;
  const copiesOf = (ofEngine: PodSeries[]): number =>
    ofEngine.length / max(groupBy(ofEngine, jobLabels), (job) => groupBy(job, withinJobLabels).length)!;
  const count = Math.ceil(max(groupBy(all, engine), copiesOf) ?? 1);
  return count > 1 ? { engineLabels, jobLabels, withinJobLabels: [...new Set(withinJobLabels)], count } : undefined;
}
