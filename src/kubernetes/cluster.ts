import { PatchStrategy } from "@kubernetes/client-node";
import pRetry from "p-retry";
import { hasCode } from "../errors.ts";
import type { Change, Cluster, FloorEvent, LiveScaler } from "../floor/scaler.ts";
import { describeObject, type ObjectReference } from "../target.ts";
import { encodePin, encodeRecord, PIN_ANNOTATION, STATE_ANNOTATION } from "./annotations.ts";
import { call, FIELD_MANAGER, type Kubernetes } from "./api.ts";
import { reactionOf, replicasByMetrics } from "./hpa-metrics.ts";
import { KINDS, type ScalerObject, toScaler, workloadOf } from "./objects.ts";
import { readWorkload } from "./workload.ts";

export function readObject(api: Kubernetes, reference: ObjectReference): Promise<ScalerObject> {
  const { kind, namespace, name } = reference;
  return call(`read ${describeObject(reference)}`, (options) =>
    api.objects.getNamespacedCustomObject({ ...KINDS[kind].resource, namespace, name }, options),
  );
}

function patch(api: Kubernetes, reference: ObjectReference, body: object): Promise<ScalerObject> {
  const { kind, namespace, name } = reference;
  const request = { ...KINDS[kind].resource, namespace, name, body, fieldManager: FIELD_MANAGER };
  return call(
    `patch ${describeObject(reference)}`,
    (options) => api.objects.patchNamespacedCustomObject(request, options),
    Array.isArray(body) ? PatchStrategy.JsonPatch : PatchStrategy.MergePatch,
  );
}

/** The floor and its record go in one patch, so that neither can be lost without the other. */
function floorPatch({ kind }: ObjectReference, object: ScalerObject, { value, record, pin }: Change): object {
  const annotations = {
    [STATE_ANNOTATION]: record ? encodeRecord(record) : null,
    [PIN_ANNOTATION]: pin && encodePin(pin),
  };
  return {
    metadata: { resourceVersion: object.metadata.resourceVersion, annotations },
    spec: { [KINDS[kind].floorField]: value },
  };
}

/** While we own the field, Helm 4 and server-side apply fail on it. Dropping our entry leaves the value in place. */
async function disown(api: Kubernetes, reference: ObjectReference, known: ScalerObject): Promise<void> {
  const attempt = async (count: number): Promise<void> => {
    const { metadata } = count === 1 ? known : await readObject(api, reference);
    const ours = (metadata.managedFields ?? []).flatMap(({ manager }, index) =>
      manager === FIELD_MANAGER ? [index] : [],
    );
    const operations = ours.toReversed().flatMap((index) => [
      { op: "test", path: `/metadata/managedFields/${index}/manager`, value: FIELD_MANAGER },
      { op: "remove", path: `/metadata/managedFields/${index}` },
    ]);
    if (operations.length > 0) await patch(api, reference, operations);
  };
  // Another writer may have reordered the entries, which fails the test.
  await pRetry(attempt, {
    retries: 3,
    minTimeout: 20,
    shouldRetry: ({ error }) => hasCode(error, "rejected", "conflict"),
  });
}

async function announce(
  api: Kubernetes,
  reference: ObjectReference,
  uid: string | undefined,
  event: FloorEvent,
): Promise<void> {
  const { group, version } = KINDS[reference.kind].resource;
  const body = {
    metadata: { generateName: `${reference.name.slice(0, 40).replace(/\W+$/, "")}-forewarm-` },
    involvedObject: { ...reference, apiVersion: `${group}/${version}`, uid },
    type: event.warning ? "Warning" : "Normal",
    reason: event.reason,
    message: event.message,
    source: { component: FIELD_MANAGER },
    count: 1,
    firstTimestamp: new Date(event.timeMs),
    lastTimestamp: new Date(event.timeMs),
  };
  await call("record an Event", (options) =>
    api.core.createNamespacedEvent({ namespace: reference.namespace, body }, options),
  );
}

/** The object itself, or the HPA that KEDA made for it. */
export async function hpaOf(
  api: Kubernetes,
  reference: ObjectReference,
  object: ScalerObject,
): Promise<ScalerObject | undefined> {
  if (reference.kind === "HorizontalPodAutoscaler") return object;
  const name = object.status?.hpaName ?? `keda-hpa-${reference.name}`;
  return readObject(api, { ...reference, kind: "HorizontalPodAutoscaler", name }).catch((error: unknown) => {
    if (hasCode(error, "not-found", "forbidden")) return undefined;
    throw error;
  });
}

export function kubernetesCluster(api: Kubernetes): Cluster {
  return {
    async read(reference): Promise<LiveScaler> {
      let object = await readObject(api, reference);
      const workload = workloadOf(reference, object);
      return {
        ...toScaler(reference, object),
        workload,
        reaction: reactionOf(object),
        readWorkload: () => readWorkload(api, workload),
        async write(change) {
          object = await patch(api, reference, floorPatch(reference, object, change));
        },
        disown: () => disown(api, reference, object),
        announce: (event) => announce(api, reference, object.metadata.uid, event),
        async replicasByMetrics() {
          const hpa = await hpaOf(api, reference, object);
          return hpa ? replicasByMetrics(hpa) : 0;
        },
      };
    },
  };
}
