import { type KubernetesObject, kubernetesObject } from "../autoscalers/kind.ts";
import { floorPathOf, kindOf } from "../autoscalers/kinds.ts";
import { floorWriters, lastingEntry, managerName, ownManagers, readLease } from "../autoscalers/managed-fields.ts";
import { hasCode, TargetError } from "../errors.ts";
import {
  afterChange,
  type Change,
  type FloorState,
  type FloorValue,
  type LiveAutoscaler,
} from "../floor/autoscaler.ts";
import { userValueOf } from "../floor/ownership.ts";
import type { Notice } from "../floor/reasons.ts";
import { encodePin, encodeState, PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import { decodeCopy } from "../store/state-copy.ts";
import type { ObjectReference } from "../target.ts";
import { MINUTE_MS } from "../time.ts";
import type { Kubernetes } from "./api.ts";
import { type Copy, findCopy, readCopy, readStored, storeNamespaceOf, writeCopy } from "./floor-state.ts";
import { controllerOf, handleOf, readFields } from "./objects.ts";

/** One installation of Forewarm. */
export interface Install {
  storeNamespace: string;
  name: string;
}

const RENEW_AFTER_MS = 30 * MINUTE_MS;

/** Short enough to be part of a field manager's name. */
export function installId({ storeNamespace, name }: Install): string {
  return `${storeNamespace}/${name.replaceAll(/[^\w.-]/g, "-")}`.slice(0, 80);
}

function mapValues(state: FloorState | undefined, map: (value: FloorValue) => FloorValue): FloorState | undefined {
  return state && { ...state, userValue: map(state.userValue), written: map(state.written) };
}

export async function readAutoscaler(
  api: Kubernetes,
  install: Install,
  reference: ObjectReference,
  object: KubernetesObject,
): Promise<LiveAutoscaler> {
  const { metadata } = object;
  const { workload, scaling, hpaName, notices = [], defaultValue = null, ...fields } = readFields(reference, object);
  const withDefault = (value: FloorValue): FloorValue => value ?? defaultValue;
  const live = { reference, workload, scaling, hpaName, metadata };
  // Any annotation of Forewarm's on a controlled object was copied from its controller.
  if (controllerOf(object)) return { ...fields, value: withDefault(fields.value), notices, live };
  const copy = await findCopy(api, reference, object, install.storeNamespace);
  const stored = readStored(reference, object, copy, fields.value);
  const raw = { ...fields, ...stored, writers: floorWriters(metadata, floorPathOf(reference)) };
  const [lease, userValue] = [readLease(metadata), userValueOf(raw)];
  return {
    ...raw,
    value: withDefault(raw.value),
    state: mapValues(raw.state, withDefault),
    // Some operators accept a maximum below the minimum, and use the minimum.
    maximum: Math.max(raw.maximum, userValue ?? 0),
    otherInstall: lease?.install === installId(install) ? undefined : lease,
    notices: [...notices, ...stored.notices],
    live: { ...live, copy, unsetValue: userValue === null ? defaultValue : null },
  };
}

/** A field that the user left unset is unset again when the floor is back at its default. */
function asStored({ live }: LiveAutoscaler): (value: FloorValue) => FloorValue {
  return (value) => (value === live.unsetValue ? null : value);
}

/** The install that owns the object would not see a pin in any other store. */
function requireOwnersStore({ live, otherInstall }: LiveAutoscaler): void {
  const owner = storeNamespaceOf(otherInstall) ?? live.copy!.namespace;
  if (owner === live.copy!.namespace) return;
  throw new TargetError(
    "forbidden",
    `A pin on a ${kindOf(live.reference).name} is kept in the namespace ${owner}. Use credentials that may read and patch ConfigMaps there.`,
  );
}

/** The store is written first, so the user's value is safe before the object loses it. */
export async function writeFloor(api: Kubernetes, before: LiveAutoscaler, change: Change): Promise<LiveAutoscaler> {
  const { live } = before;
  const kind = kindOf(live.reference);
  const after = afterChange(before, change);
  const [previous, state] = [before.state, after.state].map((each) => mapValues(each, asStored(before)));
  if (change.pin && !kind.takesAnnotations) requireOwnersStore(before);
  const isMoved = after.value !== before.value;
  const pending = { ...(isMoved ? { state: previous, next: state } : { state }), pin: after.pin };
  const copy =
    isMoved || !kind.takesAnnotations ? await writeCopy(api, live.copy!, pending, !kind.takesAnnotations) : live.copy;
  if (!isMoved && !kind.takesAnnotations) return { ...after, live: { ...live, copy } };

  // The floor and its state go in one patch, so that neither can be written without the other.
  const pin = before.isStateLost && change.pin === undefined ? after.pin : change.pin;
  const annotations = {
    [STATE_ANNOTATION]: state ? encodeState(state) : null,
    [PIN_ANNOTATION]: pin && encodePin(pin),
  };
  const metadata = { resourceVersion: live.metadata.resourceVersion, ...(kind.takesAnnotations && { annotations }) };
  const floor = isMoved ? kind.floorPatch(asStored(before)(after.value)) : {};
  // Where there is no annotation, the name of the field manager carries the values in the same patch.
  const manager = state && !kind.takesAnnotations ? managerName(undefined, state) : undefined;
  const patched = kubernetesObject.parse(await handleOf(api, live.reference).patch({ ...floor, metadata }, manager));
  return { ...after, live: { ...live, copy, metadata: patched.metadata } };
}

/** Beside annotations, the copy needs only what is required to recover, so other changes do not cause a write. */
async function settleCopy(api: Kubernetes, autoscaler: LiveAutoscaler, copy: Copy): Promise<Copy> {
  const { takesAnnotations } = kindOf(autoscaler.live.reference);
  const { pin } = autoscaler;
  const state = mapValues(autoscaler.state, asStored(autoscaler));
  const known = copy.entry && decodeCopy(copy.entry, asStored(autoscaler)(autoscaler.value));
  const essence = (each: typeof known): string =>
    JSON.stringify([each?.state?.userValue, each?.state?.written, each?.pin?.replicas, each?.pin?.untilMs]);
  if (takesAnnotations && essence(known) === essence({ state, pin })) return copy;
  return writeCopy(api, copy, { state, pin }, !takesAnnotations).catch((error: unknown) => {
    // Another run has written a newer copy.
    if (hasCode(error, "conflict")) return copy;
    throw error;
  });
}

/** Replaces Forewarm's entries in `managedFields` with one that owns no part of the spec, or with none. */
async function keepOnlyManager(api: Kubernetes, { live }: LiveAutoscaler, manager: string | undefined): Promise<void> {
  if (ownManagers(live.metadata).join() === (manager ?? "")) return;
  const { group, version } = kindOf(live.reference).resource;
  const entry = manager ? lastingEntry(manager, `${group}/${version}`) : undefined;
  await handleOf(api, live.reference).releaseFields(live, entry);
}

/** Gives up the floor's field, takes or renews the lease if `leaseMs` is given, and brings the store's copy up to date. */
export async function settle(
  api: Kubernetes,
  install: Install,
  autoscaler: LiveAutoscaler,
  leaseMs: number | undefined,
): Promise<Notice[]> {
  const { live, state, value, otherInstall } = autoscaler;
  if (!live.copy) return [];
  const held = readLease(live.metadata);
  const isDue =
    leaseMs !== undefined &&
    (otherInstall !== undefined || Math.abs(leaseMs - (held?.renewedMs ?? 0)) >= RENEW_AFTER_MS);
  // A person's command takes no lease, but an expired one shows where its state is kept.
  const lease = isDue || !held ? { install: installId(install), renewedMs: leaseMs ?? 0 } : held;
  const isMoving = isDue && live.copy.namespace !== install.storeNamespace;
  const { error } = await settleCopy(
    api,
    autoscaler,
    isMoving ? await readCopy(api, live.reference, install.storeNamespace) : live.copy,
  );

  const manager = state && managerName(lease, mapValues(state, asStored(autoscaler))!);
  await keepOnlyManager(api, autoscaler, manager);
  if (!error || !state || value === state.userValue) return [];
  const message = `${error.message} Until then, your own value is kept only in the object's metadata. If a tool clears that while the floor is raised, the floor stays raised.`;
  return [{ code: "state-not-copied", message }];
}
