import pMap from "p-map";
import { z } from "zod";
import { type AutoscalerKind, kubernetesObject } from "../autoscalers/kind.ts";
import { KINDS } from "../autoscalers/kinds.ts";
import { isOwnManager, readLease } from "../autoscalers/managed-fields.ts";
import { hasCode, noticeOf } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import { PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import type { ListedAutoscaler, Listing } from "../tick/services.ts";
import { call, type Kubernetes } from "./api.ts";
import { type Install, installId } from "./autoscaler.ts";
import { controllerOf } from "./objects.ts";

const objectList = z.object({ items: z.array(kubernetesObject) });

async function listKind(
  api: Kubernetes,
  { resource }: AutoscalerKind,
  namespace: string | undefined,
): Promise<z.output<typeof objectList>["items"]> {
  try {
    // Without this, a kind that is not installed would be refused as forbidden, since RBAC is checked first.
    await call(api, `look for the API group ${resource.group}`, (options) =>
      api.objects.getAPIResources(resource, options),
    );
    const reply = await call<unknown>(api, `list ${resource.plural}`, (options) =>
      namespace
        ? api.objects.listNamespacedCustomObject({ ...resource, namespace }, options)
        : api.objects.listClusterCustomObject(resource, options),
    );
    return objectList.parse(reply).items;
  } catch (error) {
    if (hasCode(error, "not-found")) return [];
    throw error;
  }
}

/** The autoscalers of one namespace, or of all. One that belongs to another autoscaler is left out. */
export async function listAutoscalers(
  api: Kubernetes,
  install: Install,
  namespace: string | undefined,
): Promise<Listing> {
  const failures: Notice[] = [];
  const skip = (error: unknown): [] => {
    failures.push(noticeOf(error));
    return [];
  };
  const lists = await pMap(KINDS, async (kind) =>
    (await listKind(api, kind, namespace).catch(skip))
      .filter((object) => !KINDS.some(({ name }) => name === controllerOf(object)?.kind))
      .map((object): ListedAutoscaler => {
        const { name, namespace: place, uid, annotations, managedFields } = object.metadata;
        const hasEntry = managedFields.some(({ manager }) => isOwnManager(manager));
        const isAnnotated = !controllerOf(object) && (STATE_ANNOTATION in annotations || PIN_ANNOTATION in annotations);
        return {
          reference: { kind: kind.name, namespace: place, name },
          uid,
          annotations,
          isManaged: hasEntry || isAnnotated,
          isOwn:
            readLease(object.metadata)?.install === installId(install) || (hasEntry && !readLease(object.metadata)),
        };
      }),
  );
  return { autoscalers: lists.flat(), failures };
}
