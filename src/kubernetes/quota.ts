import type { V1ResourceQuota } from "@kubernetes/client-node";
import type { Quota } from "../pool/quota.ts";
import { call, type Kubernetes } from "./api.ts";
import { parseQuantity } from "./objects.ts";

/** Devices are extended resources, whose names have a domain, or device classes. */
const DEVICE_KEY = /^requests\.(.+\/.+)$|^(.+\.deviceclass\.resource\.k8s\.io\/devices)$/;

/** The API server enforces the status, which the quota controller copies from the spec. */
function toQuota(namespace: string, { metadata, status }: V1ResourceQuota): Quota {
  const limits: Quota["limits"] = new Map();
  for (const [key, hard] of Object.entries(status?.hard ?? {})) {
    const [, resource, deviceClass] = DEVICE_KEY.exec(key) ?? [];
    const name = resource ?? deviceClass;
    if (name) limits.set(name, { hard: parseQuantity(hard), used: parseQuantity(status?.used?.[key] ?? "0") });
  }
  return { namespace, name: metadata?.name ?? "", limits };
}

export async function readQuota(api: Kubernetes, namespace: string, name: string): Promise<Quota> {
  const quota = await call(api, `read the ResourceQuota ${namespace}/${name}`, (options) =>
    api.core.readNamespacedResourceQuota({ namespace, name }, options),
  );
  return toQuota(namespace, quota);
}

export async function listQuotas(api: Kubernetes, namespace: string): Promise<Quota[]> {
  const { items } = await call(api, `list the ResourceQuotas of ${namespace}`, (options) =>
    api.core.listNamespacedResourceQuota({ namespace }, options),
  );
  return items.map((item) => toQuota(namespace, item));
}
