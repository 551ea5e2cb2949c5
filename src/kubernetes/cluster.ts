import { hpa, readHpaStatus } from "../autoscalers/hpa.ts";
import { kubernetesObject } from "../autoscalers/kind.ts";
import { kindOf } from "../autoscalers/kinds.ts";
import { hasCode } from "../errors.ts";
import type { LiveObject } from "../floor/autoscaler.ts";
import { encodePin, encodeState, PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import type { Cluster, FloorEvent } from "../tick/services.ts";
import { call, FIELD_MANAGER, type Kubernetes } from "./api.ts";
import { handleOf, parseQuantity, readObject, toAutoscaler } from "./objects.ts";
import { hasPod, readWorkload } from "./workload.ts";

async function emitEvent(api: Kubernetes, { reference, metadata }: LiveObject, event: FloorEvent): Promise<void> {
  const { group, version } = kindOf(reference).resource;
  const body = {
    metadata: { generateName: `${reference.name.slice(0, 40).replace(/\W+$/, "")}-forewarm-` },
    involvedObject: { ...reference, apiVersion: `${group}/${version}`, uid: metadata.uid },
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

export function kubernetesCluster(api: Kubernetes): Cluster {
  return {
    read: async (reference) => toAutoscaler(reference, await readObject(api, reference)),
    readWorkload: ({ workload }) => readWorkload(api, workload),
    hasPod: (namespace, name) => hasPod(api, namespace, name),
    async readHpaStatus({ reference: { namespace }, hpaName: name }) {
      try {
        return readHpaStatus(await readObject(api, { kind: hpa.name, namespace, name }), parseQuantity);
      } catch (error) {
        if (hasCode(error, "not-found", "forbidden")) return { replicasByMetrics: 0 };
        throw error;
      }
    },
    // The floor and its state go in one patch, so that neither can be written without the other.
    async write(live, { value, state, pin }) {
      const annotations = {
        [STATE_ANNOTATION]: state ? encodeState(state) : null,
        [PIN_ANNOTATION]: pin && encodePin(pin),
      };
      const metadata = { resourceVersion: live.metadata.resourceVersion, annotations };
      const patched = await handleOf(api, live.reference).patch({
        ...kindOf(live.reference).floorPatch(value),
        metadata,
      });
      return { ...live, metadata: kubernetesObject.parse(patched).metadata };
    },
    releaseFields: (live) => handleOf(api, live.reference).releaseFields(live),
    emitEvent: (live, event) => emitEvent(api, live, event),
  };
}
