import type { ObjectReference } from "../target.ts";
import { hpa } from "./hpa.ts";
import { inferenceService } from "./inference-service.ts";
import type { AutoscalerKind } from "./kind.ts";
import { llmInferenceService } from "./llm-inference-service.ts";
import { podAutoscaler } from "./pod-autoscaler.ts";
import { scaledObject } from "./scaled-object.ts";

export const KINDS: readonly AutoscalerKind[] = [
  hpa,
  scaledObject,
  inferenceService,
  llmInferenceService,
  podAutoscaler,
];

export function kindOf({ kind }: ObjectReference): AutoscalerKind {
  return KINDS.find(({ name }) => name === kind)!;
}

export function describeObject(reference: ObjectReference): string {
  return `${kindOf(reference).label} ${reference.namespace}/${reference.name}`;
}

/** The name of one of an object's entries in the store, such as forewarm.state.hpa.inference.llama. */
export function storeEntryName(entry: string, reference: ObjectReference): string {
  return `forewarm.${entry}.${kindOf(reference).setting.toLowerCase()}.${reference.namespace}.${reference.name}`;
}

/** The keys that lead to the floor's field, such as ["spec", "minReplicas"]. */
export function floorPathOf(reference: ObjectReference): string[] {
  const pathIn = (patch: unknown): string[] =>
    typeof patch === "object" ? Object.entries(patch!).flatMap(([key, inner]) => [key, ...pathIn(inner)]) : [];
  return pathIn(kindOf(reference).floorPatch(1));
}
