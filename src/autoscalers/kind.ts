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
      .array(
        z.looseObject({
          manager: z.string().optional(),
          operation: z.string().optional(),
          time: z.string().nullish(),
          fieldsV1: z.unknown().optional(),
        }),
      )
      .default([]),
  }),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
});
export type KubernetesObject = z.output<typeof kubernetesObject>;

/** Converts a Kubernetes quantity, such as 800m, to a number. */
export type ParseQuantity = (quantity: string) => number;

export type AutoscalerFields = Pick<
  Autoscaler,
  "value" | "lowest" | "maximum" | "blocked" | "refusal" | "blockedAtZero" | "refusalAtZero"
> &
  Pick<LiveObject, "workload" | "scaling" | "hpaName"> & {
    /** What an unset floor means, if it does not mean zero. */
    defaultValue?: number;
    notices?: Notice[];
  };

/** Everything that differs between kinds of autoscaler. */
export interface AutoscalerKind {
  /** The Kubernetes kind. */
  name: string;
  /** Its name in messages. */
  label: string;
  /** The target setting that points at an object of this kind. */
  setting: string;
  resource: { group: string; version: string; plural: string };
  /** Whether Forewarm may annotate it. If not, its state and pin are kept only in the store. */
  takesAnnotations: boolean;
  read(object: KubernetesObject, parseQuantity: ParseQuantity): AutoscalerFields;
  /** A merge patch that sets the floor and nothing else. */
  floorPatch(value: FloorValue): object;
}

const rules = z
  .object({
    stabilizationWindowSeconds: z.number().optional(),
    selectPolicy: z.string().optional(),
    tolerance: z.unknown().optional(),
    policies: z.array(z.object({ type: z.string(), value: z.number(), periodSeconds: z.number() })).optional(),
  })
  .prefault({});

/** Whether these rules limit scaling more than Kubernetes's defaults, which allow at least a doubling every 15 seconds. */
function isLimited({ selectPolicy = "Max", tolerance, policies }: z.output<typeof rules>): boolean {
  const isFast =
    policies?.some(
      ({ type, value, periodSeconds }) => periodSeconds <= 15 && value >= (type === "Percent" ? 100 : 20),
    ) ?? true;
  return selectPolicy !== "Max" || tolerance !== undefined || !isFast;
}

/** Reads an HPA's `behavior`. */
export const behavior = z
  .object({ scaleUp: rules, scaleDown: rules })
  .prefault({})
  .transform(({ scaleUp, scaleDown }) => ({
    scaleDownWindowMs: scaleDown.stabilizationWindowSeconds && scaleDown.stabilizationWindowSeconds * SECOND_MS,
    otherRules: [
      ...(isLimited(scaleUp) || scaleUp.stabilizationWindowSeconds ? ["behavior.scaleUp"] : []),
      ...(isLimited(scaleDown) ? ["behavior.scaleDown"] : []),
    ],
  }));

/** The workload that an autoscaler scales. Some kinds let all but its name be left out. */
export const scaleTargetRef = z
  .object({ apiVersion: z.string().optional(), kind: z.string().optional(), name: z.string() })
  .transform(({ apiVersion, kind, name }) => ({
    apiVersion: apiVersion || "apps/v1",
    kind: kind || "Deployment",
    name,
  }));

export function blockedNotice(code: Notice["code"], cause: string, advice: string): Notice {
  return { code, message: `A higher floor has no effect while ${cause}. ${advice}` };
}

export function unsupported(problem: string, advice: string): Notice {
  return { code: "unsupported-mode", message: `${problem}. Forewarm does not raise this floor. ${advice}.` };
}

/** For KEDA, and for operators that use it. */
export function idleReplicasNotice(idleReplicaCount: number | undefined): Notice | undefined {
  if (idleReplicaCount === undefined) return undefined;
  return blockedNotice("keda-idle", "idleReplicaCount is set and the triggers are idle", "Remove it.");
}

export function kserveStopNotice(annotations: Record<string, string>): Notice | undefined {
  if (annotations["serving.kserve.io/stop"]?.toLowerCase() !== "true") return undefined;
  return blockedNotice("scaled-to-zero", "the service is stopped", "Remove the annotation serving.kserve.io/stop.");
}
