import type { Autoscaler, FloorState, FloorValue, Lease } from "../floor/autoscaler.ts";
import { isoTime } from "../time.ts";
import type { KubernetesObject } from "./kind.ts";

// The API server records in `metadata.managedFields` who wrote each field. Forewarm reads it to learn who set the floor.
// It also keeps one entry of its own there, named like forewarm:NAMESPACE/NAME@TIME#2-12. That gives the install that owns
// the object, when it last renewed that, the user's value and Forewarm's last write.

type Metadata = KubernetesObject["metadata"];
type Entry = Metadata["managedFields"][number];

export const FIELD_MANAGER = "forewarm";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const OWN_ANNOTATION = "forewarm/state";
/** With an ignore rule, these tools apply the live value again. That does not make it the user's value. */
const COPIES_LIVE_VALUES = /^(argocd|kustomize-controller)/;

export function isOwnManager(manager = ""): boolean {
  return manager === FIELD_MANAGER || /^forewarm[:#]/.test(manager);
}

function valueAt(tree: unknown, path: readonly string[]): unknown {
  return path.reduce((node, key) => (node as Record<string, unknown> | undefined)?.[key], tree);
}

function owns({ fieldsV1 }: Entry, path: readonly string[]): boolean {
  return (
    valueAt(
      fieldsV1,
      path.map((key) => `f:${key}`),
    ) !== undefined
  );
}

/** Who else owns an annotation, such as a pin that was set with kubectl. */
export function annotationManager({ managedFields }: Metadata, key: string): string | undefined {
  return managedFields.find((entry) => !isOwnManager(entry.manager) && owns(entry, ["metadata", "annotations", key]))
    ?.manager;
}

function lastApplied({ annotations }: Metadata): unknown {
  try {
    return JSON.parse(annotations[LAST_APPLIED] ?? "{}");
  } catch {
    return undefined;
  }
}

/** What the object's metadata shows about others who have written the floor at `path`. */
export function floorWriters(metadata: Metadata, path: readonly string[]): NonNullable<Autoscaler["writers"]> {
  const statePath = ["metadata", "annotations", OWN_ANNOTATION];
  const owners = metadata.managedFields.filter((entry) => !isOwnManager(entry.manager) && owns(entry, path));
  // A manifest that includes Forewarm's annotation is a copy of the live object, raised floor and all.
  const choosers = owners.filter((entry) => !COPIES_LIVE_VALUES.test(entry.manager ?? "") && !owns(entry, statePath));
  const manifest = lastApplied(metadata);
  const isCopy =
    valueAt(manifest, statePath) !== undefined ||
    metadata.managedFields.some(({ manager = "" }) => COPIES_LIVE_VALUES.test(manager));
  const manifestValue = valueAt(manifest, path);
  return {
    isOwned: choosers.length > 0,
    isApplied: choosers.some(({ operation }) => operation === "Apply"),
    manifestValue: !isCopy && Number.isInteger(manifestValue) ? (manifestValue as number) : undefined,
    changedAtMs: Date.parse(owners.at(-1)?.time ?? "") || undefined,
  };
}

export type Values = Pick<FloorState, "userValue" | "written">;

/** All of it is in the name, because the API server ignores a patch that changes only an entry's `time`. */
export function managerName(lease: Lease | undefined, { userValue, written }: Values): string {
  return `${FIELD_MANAGER}${lease ? `:${lease.install}@${isoTime(lease.renewedMs)}` : ""}#${userValue ?? ""}-${written ?? ""}`;
}

export function ownManagers({ managedFields }: { managedFields: { manager?: string }[] }): string[] {
  return managedFields.flatMap(({ manager = "" }) => (isOwnManager(manager) ? [manager] : []));
}

export function readLease(metadata: Metadata): Lease | undefined {
  const [, install, time = ""] =
    ownManagers(metadata)
      .map((name) => /^forewarm:(.+)@([^#]+)/.exec(name))
      .find(Boolean) ?? [];
  return install && !Number.isNaN(Date.parse(time)) ? { install, renewedMs: Date.parse(time) } : undefined;
}

/** The entry of a patch, which has no lease, is newer than the lasting one. */
export function readValues(metadata: Metadata): Values | undefined {
  const names = ownManagers(metadata);
  const ofPatch = metadata.managedFields.find(
    ({ manager = "", fieldsV1 }) => manager.startsWith(`${FIELD_MANAGER}#`) && valueAt(fieldsV1, ["f:spec"]),
  );
  const [, userValue, written] = /#(\d*)-(\d*)$/.exec(ofPatch?.manager ?? names.at(-1) ?? "") ?? [];
  const toValue = (text = ""): FloorValue => (text === "" ? null : Number(text));
  return userValue === undefined ? undefined : { userValue: toValue(userValue), written: toValue(written) };
}

/**
 * Forewarm's lasting entry. It owns no field of the spec, so the user's server-side apply never conflicts with it. It owns
 * Forewarm's annotations, so an apply does not prune them, and one that never exists, so the entry itself always stays.
 */
export function lastingEntry(manager: string, apiVersion: string): object {
  const annotations = { [`f:${OWN_ANNOTATION}`]: {}, "f:forewarm/pin": {}, "f:forewarm/lease": {} };
  const fieldsV1 = { "f:metadata": { "f:annotations": annotations } };
  return { manager, operation: "Update", apiVersion, fieldsType: "FieldsV1", fieldsV1 };
}
