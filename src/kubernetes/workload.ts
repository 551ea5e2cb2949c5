import type { V1Pod, V1PodCondition } from "@kubernetes/client-node";
import { groups, max, min } from "d3-array";
import { z } from "zod";
import { TargetError } from "../errors.ts";
import type { WorkloadReference } from "../floor/autoscaler.ts";
import type { Replica, Workload } from "../floor/workload.ts";
import { call, type Kubernetes } from "./api.ts";
import { openHandle } from "./handle.ts";
import { describeTemplates, type PodTemplate, podTemplate } from "./pod-template.ts";

const LEADER_WORKER = "leaderworkerset.sigs.k8s.io";
/** The order matters: each group of a LeaderWorkerSet also has a controller-revision-hash of its own. */
const REVISION_LABELS = [`${LEADER_WORKER}/template-revision-hash`, "pod-template-hash", "controller-revision-hash"];

const workloadObject = z.object({
  metadata: z.object({ annotations: z.record(z.string(), z.string()).default({}) }),
  spec: z.object({
    replicas: z.int().default(1),
    selector: z
      .object({
        matchLabels: z.record(z.string(), z.string()).default({}),
        matchExpressions: z
          .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).default([]) }))
          .default([]),
      })
      .prefault({}),
    template: podTemplate.optional(),
    leaderWorkerTemplate: z
      .object({ size: z.int().default(1), leaderTemplate: podTemplate.optional(), workerTemplate: podTemplate })
      .optional(),
  }),
  status: z
    .object({
      conditions: z
        .array(
          z.object({
            type: z.string(),
            status: z.string(),
            message: z.string().default(""),
            lastUpdateTime: z.string().nullish(),
          }),
        )
        .default([]),
    })
    .prefault({}),
});

type WorkloadObject = z.infer<typeof workloadObject>;

/** The templates of the pods that make one replica. */
function templatesOf({ template, leaderWorkerTemplate }: WorkloadObject["spec"]): PodTemplate[] {
  if (!leaderWorkerTemplate) return template ? [template] : [];
  const { size, workerTemplate, leaderTemplate = workerTemplate } = leaderWorkerTemplate;
  return [leaderTemplate, ...Array.from({ length: size - 1 }, () => workerTemplate)];
}

function labelSelector({ matchLabels, matchExpressions }: WorkloadObject["spec"]["selector"]): string {
  const expressions = matchExpressions.map(({ key, operator, values }) =>
    values.length > 0
      ? `${key} ${operator.toLowerCase()} (${values.join(",")})`
      : `${operator === "Exists" ? "" : "!"}${key}`,
  );
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(",");
}

function revisionOf({ metadata }: V1Pod): string | undefined {
  return REVISION_LABELS.map((label) => metadata?.labels?.[label]).find(Boolean);
}

function conditionOf(pod: V1Pod, name: string): V1PodCondition | undefined {
  return pod.status?.conditions?.find(({ type }) => type === name);
}

/** When a Deployment's last rollout ended, or last made progress. Scaling does not change that time. */
function rolloutEndMs({ metadata, status }: WorkloadObject): number {
  const isUpdated = Number(metadata.annotations["deployment.kubernetes.io/revision"]) > 1;
  const progress = status.conditions.find(({ type }) => type === "Progressing");
  return isUpdated && progress?.lastUpdateTime ? Date.parse(progress.lastUpdateTime) : -Infinity;
}

/** A group is scheduled, or ready, when the last of its pods is. */
function toReplica(pods: V1Pod[], size: number, rolloutEndsMs: number): Replica {
  const allReachedMs = (name: string): number | undefined => {
    const conditions = pods.map((pod) => conditionOf(pod, name));
    if (pods.length < size || conditions.some((condition) => condition?.status !== "True")) return undefined;
    return max(conditions, (condition) => condition?.lastTransitionTime?.getTime());
  };
  const createdMs = min(pods, ({ metadata }) => metadata?.creationTimestamp?.getTime())!;
  return {
    id: min(pods, ({ metadata }) => metadata?.uid)!,
    revision: min(pods, revisionOf) ?? "",
    isReplacement: createdMs <= rolloutEndsMs,
    createdMs,
    scheduledMs: allReachedMs("PodScheduled"),
    readyMs: allReachedMs("Ready"),
    hasRestarted: pods.some(({ status }) => status?.containerStatuses?.some(({ restartCount }) => restartCount > 0)),
    unschedulable: pods.map((pod) => conditionOf(pod, "PodScheduled")).find((each) => each?.reason === "Unschedulable")
      ?.message,
  };
}

function byReplica(pods: V1Pod[]): V1Pod[][] {
  const replicaOf = ({ metadata }: V1Pod): unknown =>
    metadata?.labels?.[`${LEADER_WORKER}/group-index`] ?? metadata?.uid;
  return groups(pods, replicaOf).map(([, members]) => members);
}

async function readObject(api: Kubernetes, reference: WorkloadReference): Promise<WorkloadObject> {
  const { apiVersion, kind, namespace, name } = reference;
  const [group = "", version = ""] = apiVersion.split("/");
  const description = `the ${kind} ${namespace}/${name}`;
  const address = { group, version, plural: `${kind.toLowerCase()}s`, namespace, name };
  const { data, error } = workloadObject.safeParse(await openHandle(api, address, description).read());
  if (data) return data;
  const field = error.issues[0]!.path.join(".");
  throw new TargetError(
    "pods-not-read",
    `The field ${field} of ${description} has a form that Forewarm does not know.`,
  );
}

/** A Deployment, StatefulSet or LeaderWorkerSet, with its pods. */
export async function readWorkload(api: Kubernetes, reference: WorkloadReference): Promise<Workload> {
  const { kind, namespace, name } = reference;
  const object = await readObject(api, reference);
  const { spec, status } = object;
  const templates = templatesOf(spec);
  const selector = spec.leaderWorkerTemplate ? `${LEADER_WORKER}/name=${name}` : labelSelector(spec.selector);
  if (selector === "")
    throw new TargetError("pods-not-read", `The pods of a ${kind} cannot be found, since it has no selector.`);
  const [{ items }, description] = await Promise.all([
    call(api, `list the pods of ${namespace}/${name}`, (options) =>
      api.core.listNamespacedPod({ namespace, labelSelector: selector }, options),
    ),
    describeTemplates(api, namespace, templates),
  ]);
  const running = items.filter((pod) => pod.status?.phase !== "Failed" && pod.status?.phase !== "Succeeded");
  const [staying, leaving] = [false, true].map((isLeaving) =>
    byReplica(running.filter(({ metadata }) => !!metadata?.deletionTimestamp === isLeaving)),
  );
  const failure = status.conditions.find((each) => each.type === "ReplicaFailure" && each.status === "True");
  return {
    ...description,
    replicas: staying!.map((pods) => toReplica(pods, templates.length, rolloutEndMs(object))),
    drainingReplicas: leaving!.filter((pods) => pods.some((pod) => pod.spec?.nodeName)).length,
    desiredReplicas: spec.replicas,
    podNames: items.map(({ metadata }) => metadata!.name!),
    quotaRefusal: failure?.message.includes("quota") ? failure.message : undefined,
  };
}

/** Uses a list request, because Forewarm has no permission to get a single pod. */
export async function hasPod(api: Kubernetes, namespace: string, name: string): Promise<boolean> {
  const { items } = await call(api, `look for the pod ${namespace}/${name}`, (options) =>
    api.core.listNamespacedPod({ namespace, fieldSelector: `metadata.name=${name}` }, options),
  );
  return items.length > 0;
}
