import { type ConfigurationOptions, PatchStrategy } from "@kubernetes/client-node";
import pRetry from "p-retry";
import { z } from "zod";
import { FIELD_MANAGER, isOwnManager, ownManagers } from "../autoscalers/managed-fields.ts";
import { hasCode } from "../errors.ts";
import { call, type Kubernetes } from "./api.ts";

export interface Address {
  group: string;
  version: string;
  plural: string;
  namespace: string;
  name: string;
}

/** The requests that Forewarm makes of an object that someone else deploys. */
export interface Handle<Body> {
  read(): Promise<Body>;
  /** Sends an array as a JSON patch, and any other body as a merge patch. */
  patch(body: object, fieldManager?: string): Promise<Body>;
  /**
   * Removes Forewarm's managedFields entries and leaves the values, so that the user's server-side apply does not conflict.
   * `replacement` is an entry to add in their place.
   */
  releaseFields(known: unknown, replacement?: object): Promise<void>;
}

/** Only these fields, because the client gives the others in different types for a ConfigMap and a custom object. */
const withManagers = z.object({
  metadata: z.object({
    resourceVersion: z.string(),
    managedFields: z.array(z.object({ manager: z.string().optional() })).default([]),
  }),
});

function releasePatch({ metadata }: z.output<typeof withManagers>, replacement: object | undefined): object[] {
  const ours = metadata.managedFields.flatMap(({ manager }, index) => (isOwnManager(manager) ? [index] : []));
  const operations = [
    ...ours.toReversed().map((index) => ({ op: "remove", path: `/metadata/managedFields/${index}` })),
    ...(replacement ? [{ op: "add", path: "/metadata/managedFields/-", value: replacement }] : []),
  ];
  return operations.length > 0
    ? [{ op: "test", path: "/metadata/resourceVersion", value: metadata.resourceVersion }, ...operations]
    : [];
}

interface Requests<Body> {
  read(options: ConfigurationOptions): Promise<Body>;
  patch(change: { body: object; fieldManager: string }, options: ConfigurationOptions): Promise<Body>;
}

export function openHandle<Body>(api: Kubernetes, address: Address, description: string): Handle<Body> {
  return handleFor(api, description, {
    read: (options) => api.objects.getNamespacedCustomObject(address, options),
    patch: (change, options) => api.objects.patchNamespacedCustomObject({ ...address, ...change }, options),
  });
}

export function handleFor<Body>(api: Kubernetes, description: string, requests: Requests<Body>): Handle<Body> {
  const read = (): Promise<Body> => call(api, `read ${description}`, (options) => requests.read(options));
  const patch = (body: object, fieldManager = FIELD_MANAGER): Promise<Body> =>
    call(
      api,
      `patch ${description}`,
      (options) => requests.patch({ body, fieldManager }, options),
      Array.isArray(body) ? PatchStrategy.JsonPatch : PatchStrategy.MergePatch,
    );
  async function releaseFields(known: unknown, replacement?: object): Promise<void> {
    const first = withManagers.parse(known);
    const attempt = async (count: number): Promise<void> => {
      const current = count === 1 ? first : withManagers.parse(await read());
      // Another run has written since, and its entry is the newer one.
      if (ownManagers(current.metadata).join() !== ownManagers(first.metadata).join()) return;
      const operations = releasePatch(current, replacement);
      if (operations.length > 0) await patch(operations);
    };
    // Any other write, such as a status update, fails the JSON patch's test operation.
    await pRetry(attempt, {
      retries: 5,
      minTimeout: 20,
      shouldRetry: ({ error }) => hasCode(error, "rejected", "conflict"),
    });
  }
  return { read, patch, releaseFields };
}
