import { createHash } from "node:crypto";
import type { V1Container, V1LabelSelector, V1Pod, V1PodCondition, V1PodTemplateSpec } from "@kubernetes/client-node";
import { group, max, min, sum } from "d3-array";
import type { WorkloadReference } from "../floor/autoscaler.ts";
import type { Replica, Workload } from "../floor/workload.ts";
import { call, type Kubernetes } from "./api.ts";
import { openHandle } from "./handle.ts";

interface WorkloadSpec {
  selector?: V1LabelSelector;
  template?: V1PodTemplateSpec;
  leaderWorkerTemplate?: { size?: number; leaderTemplate?: V1PodTemplateSpec; workerTemplate: V1PodTemplateSpec };
}

const LEADER_WORKER = "leaderworkerset.sigs.k8s.io";
const ACCELERATOR = /\/(gpu|mig-.*|tpu|neuron|gaudi)$/;
const DEFAULT_GRACE_SECONDS = 30;

/** The pods that make one replica. */
function templatesOf({ template, leaderWorkerTemplate }: WorkloadSpec): V1PodTemplateSpec[] {
  if (!leaderWorkerTemplate) return template ? [template] : [];
  const { size = 1, workerTemplate, leaderTemplate = workerTemplate } = leaderWorkerTemplate;
  return [leaderTemplate, ...Array.from({ length: size - 1 }, () => workerTemplate)];
}

function labelSelector({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values }) =>
    values?.length
      ? `${key} ${operator.toLowerCase()} (${values.join(",")})`
      : `${operator === "Exists" ? "" : "!"}${key}`,
  );
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(",");
}

function conditionOf(pod: V1Pod, name: string): V1PodCondition | undefined {
  return pod.status?.conditions?.find(({ type }) => type === name);
}

/** A group is scheduled, or ready, when the last of its pods is. */
function toReplica(pods: V1Pod[], size: number): Replica {
  const allReachedMs = (name: string): number | undefined => {
    const conditions = pods.map((pod) => conditionOf(pod, name));
    if (pods.length < size || conditions.some((condition) => condition?.status !== "True")) return undefined;
    return max(conditions, (condition) => condition?.lastTransitionTime?.getTime());
  };
  return {
    id: min(pods, ({ metadata }) => metadata?.uid)!,
    revision:
      min(
        pods,
        ({ metadata }) => metadata?.labels?.["pod-template-hash"] ?? metadata?.labels?.["controller-revision-hash"],
      ) ?? "",
    createdMs: min(pods, ({ metadata }) => metadata?.creationTimestamp?.getTime())!,
    scheduledMs: allReachedMs("PodScheduled"),
    readyMs: allReachedMs("Ready"),
    hasRestarted: pods.some(({ status }) => status?.containerStatuses?.some(({ restartCount }) => restartCount > 0)),
    unschedulable: pods.map((pod) => conditionOf(pod, "PodScheduled")).find((each) => each?.reason === "Unschedulable")
      ?.message,
  };
}

function gpusOf({ resources }: V1Container): [name: string, count: string][] {
  return Object.entries(resources?.limits ?? {}).filter(([name]) => ACCELERATOR.test(name));
}

function describeTemplates(templates: V1PodTemplateSpec[]): Omit<Workload, "replicas"> {
  const containers = templates.flatMap(({ spec }) => spec?.containers ?? []);
  // A sidecar's image or probe says nothing about the model.
  const withGpus = containers.filter((container) => gpusOf(container).length > 0);
  const serving = withGpus.length > 0 ? withGpus : containers;
  const setup = serving.map((each) => ({
    image: each.image,
    command: each.command,
    args: each.args,
    gpus: gpusOf(each),
  }));
  return {
    gpusPerReplica: sum(withGpus.flatMap(gpusOf), ([, count]) => Number(count)),
    fingerprint: createHash("sha256").update(JSON.stringify(setup)).digest("hex").slice(0, 16),
    commandWords: serving.flatMap(({ command = [], args = [] }) =>
      [...command, ...args].flatMap((text) => text.split(/[\s="']+/)),
    ),
    hasProbe: serving.some(({ readinessProbe, startupProbe }) => readinessProbe ?? startupProbe),
    gracePeriodSeconds: templates[0]?.spec?.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS,
  };
}

function resourceOf({ apiVersion, kind }: WorkloadReference): {
  group: string;
  version: string;
  plural: string;
} {
  const [apiGroup = "", version = ""] = apiVersion.split("/");
  return { group: apiGroup, version, plural: `${kind.toLowerCase()}s` };
}

function readWorkloadSpec(api: Kubernetes, reference: WorkloadReference): Promise<{ spec: WorkloadSpec }> {
  const { kind, namespace, name } = reference;
  return openHandle<{ spec: WorkloadSpec }>(
    api,
    { ...resourceOf(reference), namespace, name },
    `the ${kind} ${namespace}/${name}`,
  ).read();
}

/** A Deployment, StatefulSet or LeaderWorkerSet, with its pods. */
export async function readWorkload(api: Kubernetes, reference: WorkloadReference): Promise<Workload> {
  const { namespace, name } = reference;
  const { spec } = await readWorkloadSpec(api, reference);
  const templates = templatesOf(spec);
  const selector = spec.leaderWorkerTemplate ? `${LEADER_WORKER}/name=${name}` : labelSelector(spec.selector ?? {});
  if (selector === "") throw new Error(`The pods of a ${reference.kind} cannot be found, since it has no selector.`);
  const { items } = await call(api, `list the pods of ${namespace}/${name}`, (options) =>
    api.core.listNamespacedPod({ namespace, labelSelector: selector }, options),
  );
  const alive = items.filter(({ metadata, status }) => !metadata?.deletionTimestamp && status?.phase !== "Failed");
  const groups = group(alive, ({ metadata }) => metadata?.labels?.[`${LEADER_WORKER}/group-index`] ?? metadata?.uid);
  return {
    ...describeTemplates(templates),
    replicas: [...groups.values()].map((pods) => toReplica(pods, templates.length)),
  };
}

/** By a list, which is all that Forewarm may do with pods. */
export async function hasPod(api: Kubernetes, namespace: string, name: string): Promise<boolean> {
  const { items } = await call(api, `look for the pod ${namespace}/${name}`, (options) =>
    api.core.listNamespacedPod({ namespace, fieldSelector: `metadata.name=${name}` }, options),
  );
  return items.length > 0;
}
