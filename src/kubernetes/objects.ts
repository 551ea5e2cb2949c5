import { quantityToScalar } from "@kubernetes/client-node/dist/util.js";
import { type KubernetesObject, kubernetesObject } from "../autoscalers/kind.ts";
import { describeObject, kindOf, KINDS } from "../autoscalers/kinds.ts";
import { TargetError } from "../errors.ts";
import type { LiveAutoscaler } from "../floor/autoscaler.ts";
import { decodePin, decodeState, PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";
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

function refuseControlled(reference: ObjectReference, object: KubernetesObject): void {
  const owner = controllerOf(object);
  if (!owner) return;
  const setting = KINDS.find(({ name }) => name === owner.kind)?.setting;
  const advice = setting
    ? `Point the target at it instead: ${setting}: ${reference.namespace}/${owner.name}`
    : "Turn off its autoscaling (in KServe, autoscaler class external) and point the target at an HPA of your own.";
  const problem = `${describeObject(reference)} belongs to the ${owner.kind} ${owner.name}, which would undo any change.`;
  throw new TargetError("owned-by-controller", `${problem} ${advice}`);
}

export function toAutoscaler(reference: ObjectReference, object: KubernetesObject): LiveAutoscaler {
  refuseControlled(reference, object);
  const { metadata } = object;
  const { workload, scaling, hpaName, ...floor } = kindOf(reference).read(object, parseQuantity);
  const state = metadata.annotations[STATE_ANNOTATION];
  return {
    ...floor,
    ...decodePin(metadata.annotations[PIN_ANNOTATION]),
    state: state === undefined ? undefined : decodeState(state),
    live: { reference, workload, scaling, hpaName, metadata },
  };
}
