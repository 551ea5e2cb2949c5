import pMap from "p-map";
import type { Candidate } from "../config/draft.ts";
import { hasCode } from "../errors.ts";
import { userValueOf } from "../floor/ownership.ts";
import type { ObjectReference } from "../target.ts";
import { PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
import { call, type Kubernetes } from "./api.ts";
import { controllerOf, KINDS, type ScalerObject, toScaler, workloadOf } from "./objects.ts";
import { readWorkload } from "./workload.ts";

interface Listed {
  reference: ObjectReference;
  object: ScalerObject;
}

/** Every HPA and ScaledObject that no other controller owns, in one namespace or in all. */
async function listScalers(api: Kubernetes, namespace?: string): Promise<Listed[]> {
  const listKind = async (kind: ObjectReference["kind"]): Promise<Listed[]> => {
    const { resource } = KINDS[kind];
    const { items } = await call<{ items: ScalerObject[] }>(api, `list ${resource.plural}`, (options) =>
      namespace
        ? api.objects.listNamespacedCustomObject({ ...resource, namespace }, options)
        : api.objects.listClusterCustomObject(resource, options),
    );
    // KEDA copies a ScaledObject's annotations to its HPA, which must not pass for one of ours.
    return items
      .filter((object) => !controllerOf(object))
      .map((object) => ({
        reference: { kind, namespace: object.metadata.namespace!, name: object.metadata.name! },
        object,
      }));
  };
  const kedaGroup = call(api, "look for KEDA", (options) =>
    api.objects.getAPIResources(KINDS.ScaledObject.resource, options),
  );
  const hasKeda = await kedaGroup.then(Boolean, (error: unknown) => !hasCode(error, "not-found"));
  return [...(await listKind("HorizontalPodAutoscaler")), ...(hasKeda ? await listKind("ScaledObject") : [])];
}

/** The objects that carry one of Forewarm's annotations. */
export async function findManaged(api: Kubernetes, namespace?: string): Promise<ObjectReference[]> {
  return (await listScalers(api, namespace))
    .filter(({ object }) =>
      [STATE_ANNOTATION, PIN_ANNOTATION].some((key) => key in (object.metadata.annotations ?? {})),
    )
    .map(({ reference }) => reference);
}

/** Every object that Forewarm could drive, with its workload. */
export async function findCandidates(api: Kubernetes, namespace?: string): Promise<Candidate[]> {
  const describe = async ({ reference, object }: Listed): Promise<Candidate> => {
    const scaled = workloadOf(reference, object);
    const workload = await readWorkload(api, scaled).catch(() => undefined);
    return {
      object: reference,
      resting: userValueOf(toScaler(reference, object)) ?? 0,
      workloadName: scaled.name,
      workload,
    };
  };
  return pMap(await listScalers(api, namespace), describe, { concurrency: 8 });
}
