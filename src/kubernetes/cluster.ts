import { hasCode } from "../errors.ts";
import type { Change, Cluster, FloorEvent, LiveScaler } from "../floor/autoscaler.ts";
import { describeObject, type ObjectReference } from "../target.ts";
import { encodePin, encodeRecord, PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import { call, FIELD_MANAGER, type Kubernetes } from "./api.ts";
import { type Handle, openHandle } from "./handle.ts";
import { reactionOf, replicasByMetrics } from "./hpa-metrics.ts";
import { KINDS, type ScalerObject, toScaler, workloadOf } from "./objects.ts";
import { hasPod, readWorkload } from "./workload.ts";

function handleOf(api: Kubernetes, reference: ObjectReference): Handle<ScalerObject> {
  const { kind, namespace, name } = reference;
  return openHandle(api, { ...KINDS[kind].resource, namespace, name }, describeObject(reference));
}

export function readObject(api: Kubernetes, reference: ObjectReference): Promise<ScalerObject> {
  return handleOf(api, reference).read();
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
  await call(api, "record an Event", (options) =>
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
      const handle = handleOf(api, reference);
      let object = await handle.read();
      const workload = workloadOf(reference, object);
      return {
        ...toScaler(reference, object),
        workload,
        reaction: reactionOf(object),
        readWorkload: () => readWorkload(api, workload),
        hasPod: (name) => hasPod(api, reference.namespace, name),
        async write(change) {
          object = await handle.patch(floorPatch(reference, object, change));
        },
        disown: () => handle.disown(object),
        announce: (event) => announce(api, reference, object.metadata.uid, event),
        async replicasByMetrics() {
          const hpa = await hpaOf(api, reference, object);
          return hpa ? replicasByMetrics(hpa) : 0;
        },
      };
    },
  };
}
