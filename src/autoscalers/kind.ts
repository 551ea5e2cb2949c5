import { z } from "zod";
import type { Autoscaler, FloorValue, LiveObject } from "../floor/autoscaler.ts";
import type { Notice } from "../floor/reasons.ts";
import { SECOND_MS } from "../time.ts";

const strings = z.record(z.string(), z.string()).default({});

/** The fields that every Kubernetes object has. Each kind checks its own `spec` and `status`. */
export const kubernetesObject = z.object({
  metadata: z.object({
    name: z.string(),
    namespace: z.string(),
    uid: z.string(),
    resourceVersion: z.string(),
    labels: strings,
    annotations: strings,
    ownerReferences: z
      .array(z.object({ kind: z.string(), name: z.string(), controller: z.boolean().optional() }))
      .default([]),
    managedFields: z
      .array(z.looseObject({ manager: z.string().optional(), operation: z.string().optional() }))
      .default([]),
  }),
  spec: z.unknown(),
  status: z.unknown().optional(),
});
export type KubernetesObject = z.output<typeof kubernetesObject>;

/** Converts a Kubernetes quantity, such as 800m, to a number. */
export type ParseQuantity = (quantity: string) => number;

export type AutoscalerFields = Pick<Autoscaler, "value" | "lowest" | "maximum" | "blocked"> &
  Pick<LiveObject, "workload" | "scaling" | "hpaName">;

/** Everything that differs between kinds of autoscaler. */
export interface AutoscalerKind {
  /** The Kubernetes kind. */
  name: string;
  /** Its name in messages. */
  label: string;
  /** The target setting that points at an object of this kind. */
  setting: string;
  resource: { group: string; version: string; plural: string };
  read(object: KubernetesObject, parseQuantity: ParseQuantity): AutoscalerFields;
  /** A merge patch that sets the floor and nothing else. */
  floorPatch(value: FloorValue): object;
  /** The kube-state-metrics gauge that records the floor, and its label for the object's name. */
  floorMetric?: { name: string; label: string };
}

/** Reads an HPA's `behavior` as its scale-down stabilization window. */
export const scaleDownWindowMs = z
  .object({ scaleDown: z.object({ stabilizationWindowSeconds: z.number().optional() }).optional() })
  .transform(({ scaleDown: { stabilizationWindowSeconds: seconds } = {} }) => seconds && seconds * SECOND_MS)
  .optional();

export function blockedNotice(code: Notice["code"], cause: string, advice: string): Notice {
  return { code, message: `A higher floor has no effect while ${cause}. ${advice}` };
}
