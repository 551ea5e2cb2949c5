import { PatchStrategy } from "@kubernetes/client-node";
import { hasCode } from "../errors.ts";
import type { Shelf, Shelves } from "../store/store.ts";
import { call, FIELD_MANAGER, type Kubernetes } from "./api.ts";

const LABELS = { "app.kubernetes.io/managed-by": "forewarm" };

/** Each shelf is a ConfigMap. */
export function configMapShelves(api: Kubernetes, chosenNamespace: string | undefined): Shelves {
  const namespace = chosenNamespace ?? api.ownNamespace;
  return async (name): Promise<Shelf> => {
    const place = `the ConfigMap ${namespace}/${name}`;
    const found = await call(api, `read ${place}`, (options) =>
      api.core.readNamespacedConfigMap({ namespace, name }, options),
    ).catch((error: unknown) => {
      if (!hasCode(error, "not-found")) throw error;
    });
    return {
      place,
      text: found?.data ?? {},
      binary: Object.fromEntries(
        Object.entries(found?.binaryData ?? {}).map(([key, value]) => [key, Buffer.from(value, "base64")]),
      ),
      async replace({ text, binary }) {
        const binaryData = Object.fromEntries(
          Object.entries(binary).map(([key, bytes]) => [key, bytes.toString("base64")]),
        );
        // No live object has version 1, so a first write fails if another run got there first.
        const metadata = { name, labels: LABELS, resourceVersion: found?.metadata?.resourceVersion ?? "1" };
        const body = { apiVersion: "v1", kind: "ConfigMap", metadata, data: text, binaryData };
        // Unlike a plain create, an apply carries the name, so RBAC can limit it to Forewarm's own ConfigMaps.
        const request = { namespace, name, body, fieldManager: FIELD_MANAGER, force: true };
        await call(
          api,
          `write ${place}`,
          (options) => api.core.patchNamespacedConfigMap(request, options),
          PatchStrategy.ServerSideApply,
        );
      },
    };
  };
}
