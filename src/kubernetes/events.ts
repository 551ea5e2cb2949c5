import { createHash } from "node:crypto";
import { kindOf } from "../autoscalers/kinds.ts";
import { FIELD_MANAGER } from "../autoscalers/managed-fields.ts";
import { hasCode } from "../errors.ts";
import type { ObjectReference } from "../target.ts";
import type { FloorEvent } from "../tick/services.ts";
import { call, type Kubernetes } from "./api.ts";

const MAX_MESSAGE = 1000;

/** The name is a hash of the content, so an Event that is sent twice is stored once. */
export async function emitEvent(
  api: Kubernetes,
  object: ObjectReference & { uid: string },
  event: FloorEvent,
): Promise<void> {
  const { group, version } = kindOf(object).resource;
  const hash = createHash("sha256")
    .update(JSON.stringify([object, event]))
    .digest("hex")
    .slice(0, 12);
  const body = {
    metadata: { name: `${object.name.slice(0, 40).replace(/\W+$/, "")}-forewarm-${hash}` },
    involvedObject: { ...object, apiVersion: `${group}/${version}` },
    type: event.warning ? "Warning" : "Normal",
    reason: event.reason,
    message: event.message.slice(0, MAX_MESSAGE),
    source: { component: FIELD_MANAGER },
    count: 1,
    firstTimestamp: new Date(event.timeMs),
    lastTimestamp: new Date(event.timeMs),
  };
  await call(api, "record an Event", (options) =>
    api.core.createNamespacedEvent({ namespace: object.namespace, body }, options),
  ).catch((error: unknown) => {
    if (!hasCode(error, "conflict")) throw error;
  });
}
