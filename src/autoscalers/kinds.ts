import type { ObjectReference } from "../target.ts";
import { hpa } from "./hpa.ts";
import type { AutoscalerKind } from "./kind.ts";
import { scaledObject } from "./scaled-object.ts";

export const KINDS: readonly AutoscalerKind[] = [hpa, scaledObject];

export function kindOf({ kind }: ObjectReference): AutoscalerKind {
  return KINDS.find(({ name }) => name === kind)!;
}

export function describeObject(reference: ObjectReference): string {
  return `${kindOf(reference).label} ${reference.namespace}/${reference.name}`;
}

/** The keys that lead to the floor's field, such as ["spec", "minReplicas"]. */
export function floorPathOf(reference: ObjectReference): string[] {
  const pathIn = (patch: unknown): string[] =>
    typeof patch === "object" ? Object.entries(patch!).flatMap(([key, inner]) => [key, ...pathIn(inner)]) : [];
  return pathIn(kindOf(reference).floorPatch(1));
}
