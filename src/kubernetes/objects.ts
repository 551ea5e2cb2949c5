import { quantityToScalar } from "@kubernetes/client-node/dist/util.js";
import { z } from "zod";
import { type AutoscalerFields, type KubernetesObject, kubernetesObject } from "../autoscalers/kind.ts";
import { describeObject, kindOf, KINDS } from "../autoscalers/kinds.ts";
import { TargetError } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { ObjectReference } from "../target.ts";
import type { Kubernetes } from "./api.ts";
import { type Handle, openHandle } from "./handle.ts";

export function parseQuantity(quantity: string): number {
  return Number(quantityToScalar(quantity));
}

export function handleOf(api: Kubernetes, reference: ObjectReference): Handle<unknown> {
  const { namespace, name } = reference;
  return openHandle(api, { ...kindOf(reference).resource, namespace, name }, describeObject(reference));
}

export async function readObject(api: Kubernetes, reference: ObjectReference): Promise<KubernetesObject> {
  return kubernetesObject.parse(await handleOf(api, reference).read());
}

export function controllerOf({ metadata }: KubernetesObject): { kind: string; name: string } | undefined {
  return metadata.ownerReferences.find(({ controller }) => controller);
}

function controlledNotice(reference: ObjectReference, owner: { kind: string; name: string }): Notice {
  const setting = KINDS.find(({ name }) => name === owner.kind)?.setting;
  const advice = setting
    ? `Point the target at that object instead: ${setting}: ${reference.namespace}/${owner.name}`
    : "Set observe: true, and give the floor to that controller as the metric forewarm_floor_replicas.";
  const problem = `${describeObject(reference)} belongs to the ${owner.kind} ${owner.name}, which would undo any change.`;
  return { code: "owned-by-controller", message: `${problem} ${advice}` };
}

export function readFields(reference: ObjectReference, object: KubernetesObject): AutoscalerFields {
  try {
    const fields = kindOf(reference).read(object, parseQuantity);
    const owner = controllerOf(object);
    return owner ? { ...fields, refusal: controlledNotice(reference, owner) } : fields;
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const [{ path, message }] = error.issues as [z.core.$ZodIssue];
    throw new TargetError(
      "unsupported-mode",
      `${describeObject(reference)} cannot be read: ${z.core.toDotPath(path)}: ${message}. Correct that field.`,
    );
  }
}
