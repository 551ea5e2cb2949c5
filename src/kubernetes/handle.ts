import { type ConfigurationOptions, PatchStrategy } from "@kubernetes/client-node";
import pRetry from "p-retry";
import { z } from "zod";
import { FIELD_MANAGER, isOwnManager } from "../autoscalers/managed-fields.ts";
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
  patch(body: object): Promise<Body>;
  /**
   * Removes Forewarm's managedFields entries and leaves the values, so that the user's server-side apply does not conflict.
   * `replacement` is an entry to add in their place.
   */
  releaseFields(known: unknown, replacement?: object): Promise<void>;
}

const withManagers = z.object({
  metadata: z.object({ managedFields: z.array(z.object({ manager: z.string().optional() })).optional() }),
});

function removals(object: unknown): object[] {
  const { managedFields = [] } = withManagers.parse(object).metadata;
  const ours = managedFields.flatMap(({ manager }, index) => (isOwnManager(manager) ? [index] : []));
  return ours.toReversed().flatMap((index) => [
    { op: "test", path: `/metadata/managedFields/${index}/manager`, value: managedFields[index]!.manager },
    { op: "remove", path: `/metadata/managedFields/${index}` },
  ]);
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
  const patch = (body: object): Promise<Body> =>
    call(
      api,
      `patch ${description}`,
      (options) => requests.patch({ body, fieldManager: FIELD_MANAGER }, options),
      Array.isArray(body) ? PatchStrategy.JsonPatch : PatchStrategy.MergePatch,
    );
  async function releaseFields(known: unknown, replacement?: object): Promise<void> {
    const attempt = async (count: number): Promise<void> => {
      const operations = removals(count === 1 ? known : await read());
      if (replacement) operations.push({ op: "add", path: "/metadata/managedFields/-", value: replacement });
      if (operations.length > 0) await patch(operations);
    };
    // Another writer may have reordered the entries, which fails the JSON patch's test operation.
    await pRetry(attempt, {
      retries: 3,
      minTimeout: 20,
      shouldRetry: ({ error }) => hasCode(error, "rejected", "conflict"),
    });
  }
  return { read, patch, releaseFields };
}
