import { isDeepStrictEqual } from "node:util";
import type { KubernetesObject } from "../autoscalers/kind.ts";
import { floorPathOf, kindOf, storeEntryName } from "../autoscalers/kinds.ts";
import { annotationManager, floorWriters, ownManagers, readLease, readValues } from "../autoscalers/managed-fields.ts";
import { hasCode, messageOf, TargetError } from "../errors.ts";
import type { Autoscaler, FloorValue, Lease, LiveObject } from "../floor/autoscaler.ts";
import { decodePin, decodeState, PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import { decodeCopy, encodeCopy, type StateCopy } from "../store/state-copy.ts";
import type { StoreEntry } from "../store/store.ts";
import type { ObjectReference } from "../target.ts";
import type { Kubernetes } from "./api.ts";
import { configMapStore } from "./config-maps.ts";

// An autoscaler's state is kept in its annotations, and copied to the store of the install that owns it.

export type Copy = NonNullable<LiveObject["copy"]>;

export async function readCopy(api: Kubernetes, reference: ObjectReference, namespace: string): Promise<Copy> {
  try {
    return { namespace, entry: await configMapStore(api, namespace).read(storeEntryName("state", reference)) };
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    return { namespace, error: { code: error.code, message: error.message } };
  }
}

/** Writes only on a difference. Unless the copy `isRequired`, a failure other than a conflict is returned, not thrown. */
export async function writeCopy(api: Kubernetes, copy: Copy, wanted: StateCopy, isRequired: boolean): Promise<Copy> {
  const { namespace, entry, error } = copy;
  const content = encodeCopy(wanted);
  if (!entry && isRequired) throw new TargetError(error!.code, error!.message);
  if (!entry || isDeepStrictEqual({ version: content.text.version, ...entry.text }, content.text)) return copy;
  try {
    return { namespace, entry: await configMapStore(api, namespace).write(entry, content) };
  } catch (failure) {
    if (isRequired || hasCode(failure, "conflict")) throw failure;
    return { namespace, error: { code: "store-unavailable", message: messageOf(failure) } };
  }
}

/** Reads the store of the install that owns the object or, if that is out of reach, this install's own. */
export async function findCopy(
  api: Kubernetes,
  reference: ObjectReference,
  { metadata }: KubernetesObject,
  ownNamespace: string,
): Promise<Copy> {
  const copy = await readCopy(api, reference, storeNamespaceOf(readLease(metadata)) ?? ownNamespace);
  return copy.error?.code === "forbidden" && copy.namespace !== ownNamespace
    ? readCopy(api, reference, ownNamespace)
    : copy;
}

export function storeNamespaceOf(lease: Lease | undefined): string | undefined {
  return lease?.install.split("/")[0];
}

/** The values in managedFields are written together with the floor, so they win over the store's. */
function withoutAnnotations(
  { metadata }: KubernetesObject,
  entry: StoreEntry | undefined,
  value: FloorValue,
): StateCopy {
  const [copy, values] = [entry && decodeCopy(entry, value), readValues(metadata)];
  return { pin: copy?.pin, state: values ? { tickMs: 0, reverts: 0, ...copy?.state, ...values } : copy?.state };
}

type Stored = Pick<Autoscaler, "state" | "pin" | "isStateLost" | "notices">;

/** The copy is believed only while the object still has the floor that Forewarm wrote, and nobody else has claimed it. */
function recover(
  reference: ObjectReference,
  object: KubernetesObject,
  entry: StoreEntry | undefined,
  value: FloorValue,
): Stored | undefined {
  const copy = entry && decodeCopy(entry, value);
  const { state, pin } = copy?.state?.written === value ? copy : withoutAnnotations(object, entry, value);
  if (!state || state.written !== value || state.userValue === value) return undefined;
  if (floorWriters(object.metadata, floorPathOf(reference)).isOwned) return undefined;
  const message = `The annotation ${STATE_ANNOTATION} was removed, probably by a deploy. Your own value of ${state.userValue ?? "unset"} was recovered.`;
  return { state, pin, isStateLost: true, notices: [{ code: "state-recovered", message }] };
}

export function readStored(
  reference: ObjectReference,
  object: KubernetesObject,
  { entry, error }: Copy,
  value: FloorValue,
): Stored {
  const { metadata } = object;
  if (!kindOf(reference).takesAnnotations) {
    if (!entry)
      throw new TargetError(error!.code, `${error!.message} The state of a ${reference.kind} is kept only there.`);
    // An object with no entry of Forewarm's was created after the copy was written.
    return { ...(ownManagers(metadata).length > 0 && withoutAnnotations(object, entry, value)), notices: [] };
  }
  const { pin: read, notices } = decodePin(metadata.annotations[PIN_ANNOTATION]);
  const pin = read && { ...read, by: read.by ?? annotationManager(metadata, PIN_ANNOTATION) };
  const text = metadata.annotations[STATE_ANNOTATION];
  if (text !== undefined) return { state: decodeState(text), pin, notices };
  // Going on after a passing failure could make a raised floor the user's value for good.
  if (error?.code === "cluster-unavailable" && readLease(metadata)) throw new TargetError(error.code, error.message);
  const recovered = recover(reference, object, entry, value);
  return { ...recovered, pin: pin ?? recovered?.pin, notices: [...notices, ...(recovered?.notices ?? [])] };
}
