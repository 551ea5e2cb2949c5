import type { WorkloadReference } from "../../floor/autoscaler.ts";
import { isPodOf, podPattern } from "../../floor/workload.ts";
import type { ModelDemand } from "../../target.ts";
import { labelsFor } from "./cluster-queries.ts";
import { findCopies } from "./copies.ts";
import {
  ADDRESS_LABELS,
  findLabels,
  firstLabel,
  firstValue,
  type Labels,
  NAMESPACE_LABELS,
  POD_LABELS,
  SCRAPER_LABELS,
} from "./labels.ts";
import { COUNTER_SUFFIXES } from "./metrics.ts";
import type { FoundSeries, Probe } from "./probe.ts";
import { matcher, patternMatcher } from "./promql.ts";
import type { Labelling, ModelSeries, Timing } from "./series.ts";

/** Whose series are wanted. */
export interface Owner {
  model: ModelDemand;
  namespace: string;
  /** Without a cluster, the autoscaler's name stands in. */
  workloadName: string;
  /** Absent without a cluster. */
  workload: WorkloadReference | undefined;
  podNames: readonly string[];
}

export interface PlacedSeries extends FoundSeries {
  pod: string | undefined;
}

/** The series that are not in another namespace, and the labels that say where each one is. */
export interface InNamespace {
  all: PlacedSeries[];
  namespaceLabels: string[];
  podLabels: string[];
  timing: Timing;
}

/** Labels that name a namespace replace Forewarm's own rules. */
export function labelsDecide({ model }: Owner): boolean {
  return labelsFor(model, "namespace").length > 0 && !model.ownNamespaceOnly && model.models.length > 0;
}

export function inNamespace(owner: Owner, { found, timing }: Probe): InNamespace {
  const { model, namespace, podNames } = owner;
  const labelSets = found.map(({ labels }) => labels);
  const podLabels = findLabels(labelSets, POD_LABELS, podNames);
  const named = findLabels(labelSets, NAMESPACE_LABELS, []);
  // A label such as `app` may equal the namespace by chance. It must not overrule one that is named for the namespace.
  const isCredible = (label: string): boolean => named.length === 0 || /namespace|(^|_)ns$/.test(label);
  const confirmed = findLabels(labelSets, NAMESPACE_LABELS, [namespace]).filter(isCredible);
  const namespaceLabels = labelsDecide(owner) ? [] : model.ownNamespaceOnly ? named : confirmed;
  const whereUnlabelled = model.ownNamespaceOnly ? undefined : namespace;
  const all = found
    .filter(({ labels }) => (firstValue(labels, namespaceLabels) ?? whereUnlabelled) === namespace)
    .map((series) => ({ ...series, pod: firstValue(series.labels, podLabels) }));
  return { all, namespaceLabels, podLabels, timing };
}

/** Matches the series for which `label` is the first of the candidates that they have. */
function lacksEarlier(candidates: string[], label: string | undefined): string[] {
  const earlier = label === undefined ? candidates : candidates.slice(0, candidates.indexOf(label));
  return earlier.map((each) => matcher(each, [""]));
}

/** Turns what a probe found into the selectors of a target's series. With nothing found, it has no labellings. */
export function selectSeries(owner: Owner, placed: InNamespace, hasNeighbour: boolean): ModelSeries {
  const { model, namespace, workloadName, workload } = owner;
  const { namespaceLabels, podLabels, timing } = placed;
  const isOwn = ({ pod = "" }: PlacedSeries): boolean => isPodOf(workloadName, pod);
  const ownPodsOnly = model.models.length === 0 || (hasNeighbour && !labelsDecide(owner));
  const all = ownPodsOnly ? placed.all.filter(isOwn) : placed.all;

  // If one scrape of a pod has its name and another only its address, the address is what shows them to be the same.
  const addressOf = ({ labels }: PlacedSeries): string | undefined => firstValue(labels, ADDRESS_LABELS);
  const unnamed = new Set(all.flatMap((series) => (series.pod === undefined && addressOf(series)) || []));
  const byAddress = all.some((series) => series.pod !== undefined && unnamed.has(addressOf(series)!));
  const identityLabels = byAddress ? [...ADDRESS_LABELS, ...podLabels] : [...podLabels, ...ADDRESS_LABELS];
  const identified = all.map((series) => ({ ...series, pod: firstValue(series.labels, identityLabels) }));

  const hasSeveralPodLabels = new Set(all.map(({ labels }) => firstLabel(labels, podLabels))).size > 1;
  const pods = ownPodsOnly ? podPattern(workloadName) : hasSeveralPodLabels ? ".+" : undefined;
  function labellingOf(labels: Labels): Labelling {
    const [namespaceLabel, podLabel] = [firstLabel(labels, namespaceLabels), firstLabel(labels, podLabels)];
    const matchers = [
      ...lacksEarlier(namespaceLabels, namespaceLabel),
      ...(namespaceLabel ? [matcher(namespaceLabel, [namespace])] : []),
      ...lacksEarlier(podLabels, podLabel),
      ...(podLabel && pods ? [patternMatcher(podLabel, pods)] : []),
    ];
    return { matchers, namespaceLabel, podLabel: firstLabel(labels, identityLabels) ?? "instance" };
  }
  const labellings = new Map(all.map(({ labels }) => labellingOf(labels)).map((each) => [each.matchers.join(), each]));
  const placeLabels = Object.keys(model.labels).filter(
    (label) => model.labels[label]!.length > 1 && !SCRAPER_LABELS.includes(label),
  );
  const namesPods = all.some(isOwn);
  const hasOnlyAddresses = all.every(({ pod }) => pod === undefined) && unnamed.size > 1;
  return {
    ...model,
    scope: labelsDecide(owner) ? undefined : { namespace, workloadName: ownPodsOnly ? workloadName : undefined },
    groupName: workload?.kind === "LeaderWorkerSet" ? workloadName : undefined,
    labellings: [...labellings.values()],
    counterSuffixes: COUNTER_SUFFIXES.filter((suffix) => all.some(({ counterSuffix }) => counterSuffix === suffix)),
    placeLabels,
    copies: findCopies(identified, placeLabels, namesPods),
    ...timing,
    pods: [...new Set(identified.flatMap(({ pod, isServing }) => (isServing && pod) || []))].toSorted(),
    showsPods: namesPods || hasOnlyAddresses,
  };
}
