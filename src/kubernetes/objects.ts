import type {
  V1ObjectMeta,
  V2HorizontalPodAutoscalerSpec,
  V2HorizontalPodAutoscalerStatus,
} from "@kubernetes/client-node";
import { TargetError } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { Scaler, WorkloadReference } from "../floor/autoscaler.ts";
import { describeObject, type ObjectReference } from "../target.ts";
import { decodePin, decodeRecord, PIN_ANNOTATION, STATE_ANNOTATION } from "../store/annotations.ts";

interface ScaledObjectSpec {
  minReplicaCount?: number;
  maxReplicaCount?: number;
  idleReplicaCount?: number;
  triggers?: { type: string; metricType?: string; metadata?: Record<string, string> }[];
  advanced?: { horizontalPodAutoscalerConfig?: Pick<V2HorizontalPodAutoscalerSpec, "behavior"> };
}

/** An HPA or a ScaledObject as the API server sends it. */
export interface ScalerObject {
  metadata: V1ObjectMeta;
  spec: V2HorizontalPodAutoscalerSpec & ScaledObjectSpec;
  status?: V2HorizontalPodAutoscalerStatus & { hpaName?: string };
}

export const KINDS = {
  HorizontalPodAutoscaler: {
    resource: { group: "autoscaling", version: "v2", plural: "horizontalpodautoscalers" },
    floorField: "minReplicas",
    lowest: 1,
  },
  ScaledObject: {
    resource: { group: "keda.sh", version: "v1alpha1", plural: "scaledobjects" },
    floorField: "minReplicaCount",
    lowest: 0,
  },
} as const;

const KEDA_DEFAULT_MAXIMUM = 100;

export function controllerOf({ metadata }: ScalerObject): { kind: string; name: string } | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

/** The owner would put its own value back at once. */
function refuseOwned(reference: ObjectReference, object: ScalerObject): void {
  const owner = controllerOf(object);
  if (!owner) return;
  const advice =
    owner.kind === "ScaledObject"
      ? `Point the target at it instead: scaledObject: ${reference.namespace}/${owner.name}`
      : "Have it stop managing autoscaling (in KServe, autoscaler class external) and point the target at an HPA of your own.";
  const problem = `${describeObject(reference)} belongs to the ${owner.kind} ${owner.name}, which would undo any change.`;
  throw new TargetError("owned-by-controller", `${problem} ${advice}`);
}

function blockedBy({ metadata, spec, status }: ScalerObject, kind: ObjectReference["kind"]): Notice | undefined {
  const notice = (code: Notice["code"], cause: string, advice: string): Notice => ({
    code,
    message: `A higher floor does nothing while ${cause}. ${advice}`,
  });
  if (kind === "HorizontalPodAutoscaler") {
    if (!status?.conditions?.some(({ reason }) => reason === "ScalingDisabled")) return undefined;
    return notice(
      "scaled-to-zero",
      "the workload is scaled to zero by hand",
      "Scale it to 1 to hand it back to the HPA.",
    );
  }
  const { "autoscaling.keda.sh/paused": paused, "autoscaling.keda.sh/paused-replicas": held } =
    metadata.annotations ?? {};
  // KEDA takes anything that is not a spelling of false as true.
  if (held !== undefined || (paused !== undefined && !/^(0|f|F|false|False|FALSE)$/.test(paused))) {
    return notice("keda-paused", "KEDA is paused", "Remove the autoscaling.keda.sh/paused annotations.");
  }
  if (spec.idleReplicaCount === undefined) return undefined;
  return notice(
    "keda-idle",
    "idleReplicaCount is set and the triggers are idle",
    "Remove it, and use minReplicaCount: 0.",
  );
}

/** A ScaledObject may leave out all but the name. */
export function workloadOf({ namespace }: ObjectReference, { spec }: ScalerObject): WorkloadReference {
  const { apiVersion, kind, name } = spec.scaleTargetRef;
  return { apiVersion: apiVersion || "apps/v1", kind: kind || "Deployment", namespace, name };
}

export function toScaler(reference: ObjectReference, object: ScalerObject): Scaler {
  refuseOwned(reference, object);
  const { spec, metadata } = object;
  const { floorField, lowest } = KINDS[reference.kind];
  const state = metadata.annotations?.[STATE_ANNOTATION];
  return {
    value: spec[floorField] ?? null,
    lowest,
    maximum: spec.maxReplicas ?? spec.maxReplicaCount ?? KEDA_DEFAULT_MAXIMUM,
    record: state === undefined ? undefined : decodeRecord(state),
    blocked: blockedBy(object, reference.kind),
    ...decodePin(metadata.annotations?.[PIN_ANNOTATION]),
  };
}
