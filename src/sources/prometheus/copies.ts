import { groups, max } from "d3-array";
import { ADDRESS_LABELS, firstLabel, firstValue, JOB_LABELS, type Labels, labelsOf, SCRAPER_LABELS } from "./labels.ts";
import { ENGINE_LABELS } from "./metrics.ts";
import type { Copies } from "./series.ts";

export interface PodSeries {
  labels: Labels;
  /** The pod's name or address. */
  pod: string | undefined;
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
 * Finds engines that are scraped more than once. Series of one pod and engine are copies of each other, unless one job
 * scrapes them on different ports. If the series do not surely name single pods, any label may be what tells pods apart.
 * Then only series that differ in nothing but their scraper are copies.
 */
export function findCopies(all: readonly PodSeries[], placeLabels: string[], namesPods: boolean): Copies | undefined {
  const present = labelsOf(all.map(({ labels }) => labels));
  const engineLabels = ENGINE_LABELS.filter((label) => present.includes(label) || label === "finished_reason");
  const jobLabels = JOB_LABELS.filter((label) => present.includes(label));
  const engine = [...placeLabels, ...engineLabels];
  const jobs = groupBy(all, [...engine, ...jobLabels]);
  const withinJobLabels = namesPods
    ? jobs
        .filter(hasSeveralPorts)
        .flatMap((job) => job.flatMap(({ labels }) => firstLabel(labels, ADDRESS_LABELS) ?? []))
    : present.filter((label) => !SCRAPER_LABELS.includes(label));
  const copiesOf = (ofEngine: PodSeries[]): number =>
    ofEngine.length / max(groupBy(ofEngine, jobLabels), (job) => groupBy(job, withinJobLabels).length)!;
  const count = Math.ceil(max(groupBy(all, engine), copiesOf) ?? 1);
  return count > 1 ? { engineLabels, jobLabels, withinJobLabels: [...new Set(withinJobLabels)], count } : undefined;
}
