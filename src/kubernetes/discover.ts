import pMap from "p-map";
import { z } from "zod";
import { type AutoscalerKind, type KubernetesObject, kubernetesObject } from "../autoscalers/kind.ts";
import { KINDS } from "../autoscalers/kinds.ts";
import type { Candidate } from "../config/draft.ts";
import { hasCode } from "../errors.ts";
import { userValueOf } from "../floor/ownership.ts";
import { PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import type { ObjectReference } from "../target.ts";
import { call, type Kubernetes } from "./api.ts";
import { controllerOf, toAutoscaler } from "./objects.ts";
import { readWorkload } from "./workload.ts";

interface Listed {
  reference: ObjectReference;
  object: KubernetesObject;
}

const objectList = z.object({ items: z.array(kubernetesObject) });

async function listKind(
  api: Kubernetes,
  { name: kind, resource }: AutoscalerKind,
  namespace?: string,
): Promise<Listed[]> {
  const resources = call(api, `look for the API group ${resource.group}`, (options) =>
    api.objects.getAPIResources(resource, options),
  );
  if (
    await resources.then(
      () => false,
      (error: unknown) => hasCode(error, "not-found"),
    )
  )
    return [];
  const reply = await call<unknown>(api, `list ${resource.plural}`, (options) =>
    namespace
      ? api.objects.listNamespacedCustomObject({ ...resource, namespace }, options)
      : api.objects.listClusterCustomObject(resource, options),
  );
  // KEDA copies its object's annotations to the HPA that it makes, so that HPA must be skipped.
  return objectList
    .parse(reply)
    .items.filter((object) => !controllerOf(object))
    .map((object) => ({
      reference: { kind, namespace: object.metadata.namespace, name: object.metadata.name },
      object,
    }));
}

/** Every autoscaler that no other controller owns, in one namespace or in all. */
async function listAutoscalers(api: Kubernetes, namespace?: string): Promise<Listed[]> {
  return (await Promise.all(KINDS.map((kind) => listKind(api, kind, namespace)))).flat();
}

/** The objects that carry one of Forewarm's annotations. */
export async function findManaged(api: Kubernetes, namespace?: string): Promise<ObjectReference[]> {
  return (await listAutoscalers(api, namespace))
    .filter(({ object }) => [STATE_ANNOTATION, PIN_ANNOTATION].some((key) => key in object.metadata.annotations))
    .map(({ reference }) => reference);
}

/** Every object that could be a target, with its workload. */
export async function findCandidates(api: Kubernetes, namespace?: string): Promise<Candidate[]> {
  const describe = async ({ reference, object }: Listed): Promise<Candidate> => {
    const autoscaler = toAutoscaler(reference, object);
    const workload = await readWorkload(api, autoscaler.live.workload).catch(() => undefined);
    return {
      object: reference,
      resting: userValueOf(autoscaler) ?? 0,
      workloadName: autoscaler.live.workload.name,
      workload,
    };
  };
  return pMap(await listAutoscalers(api, namespace), describe, { concurrency: 8 });
}
