import type { Autoscaler, Lease } from "../floor/autoscaler.ts";
import { isoTime } from "../time.ts";
import type { KubernetesObject } from "./kind.ts";

// The API server records in `metadata.managedFields` who wrote each field. Forewarm reads it to learn who set the floor.
// It also keeps one entry of its own there, which names the install that owns the object.

type Metadata = KubernetesObject["metadata"];
type Entry = Metadata["managedFields"][number];

export const FIELD_MANAGER = "forewarm";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const OWN_ANNOTATION = "forewarm/state";
/** With an ignore rule, these tools apply the live value again. That does not make it the user's value. */
const COPIES_LIVE_VALUES = /^(argocd|kustomize-controller)/;

export function isOwnManager(manager = ""): boolean {
  return manager === FIELD_MANAGER || manager.startsWith(`${FIELD_MANAGER}:`);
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

// The time is part of the name, because the API server ignores a patch that changes only an entry's `time`.
export function leaseManager(lease: Lease | undefined): string {
  return `${FIELD_MANAGER}:${lease ? `${lease.install}@${isoTime(lease.renewedMs)}` : "unowned"}`;
}

export function readLease({ managedFields }: Metadata): Lease | undefined {
  const manager = managedFields.find((entry) => isOwnManager(entry.manager) && entry.manager!.includes("@"))?.manager;
  const [install = "", time = ""] = manager?.slice(FIELD_MANAGER.length + 1).split("@") ?? [];
  return Date.parse(time) ? { install, renewedMs: Date.parse(time) } : undefined;
}

/**
 * Forewarm's lasting entry. It owns no field of the spec, so the user's server-side apply never conflicts with it. It owns
 * Forewarm's annotations, so an apply does not prune them, and one that never exists, so the entry itself always stays.
 */
export function leaseEntry(lease: Lease | undefined, apiVersion: string): object {
  const annotations = { [`f:${OWN_ANNOTATION}`]: {}, "f:forewarm/pin": {}, "f:forewarm/lease": {} };
  const fieldsV1 = { "f:metadata": { "f:annotations": annotations } };
  return { manager: leaseManager(lease), operation: "Update", apiVersion, fieldsType: "FieldsV1", fieldsV1 };
}
