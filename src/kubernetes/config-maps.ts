import { PatchStrategy } from "@kubernetes/client-node";
import { FIELD_MANAGER } from "../autoscalers/managed-fields.ts";
import { hasCode } from "../errors.ts";
import type { Store } from "../store/store.ts";
import { call, type Kubernetes } from "./api.ts";

const LABELS = { "app.kubernetes.io/managed-by": "forewarm" };

/** Keeps each entry in a ConfigMap. */
export function configMapStore(api: Kubernetes, namespace = api.ownNamespace): Store {
  return {
    async read(name) {
      const place = `the ConfigMap ${namespace}/${name}`;
      const found = await call(api, `read ${place}`, (options) =>
        api.core.readNamespacedConfigMap({ namespace, name }, options),
      ).catch((error: unknown) => {
        if (!hasCode(error, "not-found")) throw error;
      });
      const binary = Object.entries(found?.binaryData ?? {}).map(([key, value]) => [key, Buffer.from(value, "base64")]);
      const resourceVersion = found?.metadata?.resourceVersion;
      return { name, place, resourceVersion, text: found?.data ?? {}, binary: Object.fromEntries(binary) };
    },
    // No live object has version 1, so the first write fails if another run has created the ConfigMap since.
    async write({ name, place, resourceVersion = "1" }, { text, binary }) {
      const binaryData = Object.fromEntries(
        Object.entries(binary).map(([key, bytes]) => [key, bytes.toString("base64")]),
      );
      const body = {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name, labels: LABELS, resourceVersion },
        data: text,
        binaryData,
      };
      // An apply carries the name and a create does not, so only an apply lets RBAC allow just Forewarm's ConfigMaps.
      const request = { namespace, name, body, fieldManager: FIELD_MANAGER, force: true };
      const written = await call(
        api,
        `write ${place}`,
        (options) => api.core.patchNamespacedConfigMap(request, options),
        PatchStrategy.ServerSideApply,
      );
      return { name, place, text, binary, resourceVersion: written.metadata?.resourceVersion };
    },
  };
}
