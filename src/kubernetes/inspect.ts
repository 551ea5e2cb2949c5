import type { V1ObjectMeta, V1ResourceAttributes } from "@kubernetes/client-node";
import type { Finding } from "../diagnosis/finding.ts";
import { type Deployer, gitOpsFinding } from "../diagnosis/gitops.ts";
import { storeName } from "../store/history.ts";
import type { ObjectReference } from "../target.ts";
import { STATE_ANNOTATION } from "../store/annotations.ts";
import { call, type Kubernetes } from "./api.ts";
import { hpaOf, readObject } from "./cluster.ts";
import { KINDS } from "./objects.ts";

export interface Inspector {
  permissions(object: ObjectReference): Promise<Finding[]>;
  surroundings(object: ObjectReference): Promise<{ findings: Finding[]; metricFailure: string | undefined }>;
}

const MARKS: [string, Deployer][] = [
  ["argocd.argoproj.io/tracking-id", "argo-cd"],
  ["argocd.argoproj.io/instance", "argo-cd"],
  ["argocd-controller", "argo-cd"],
  ["kustomize.toolkit.fluxcd.io/name", "flux-kustomization"],
  ["helm.toolkit.fluxcd.io/name", "flux-helm-release"],
  ["meta.helm.sh/release-name", "helm"],
];

function deployerOf(
  { labels, annotations = {}, managedFields = [] }: V1ObjectMeta,
  floorField: string,
): Deployer | undefined {
  // Who applied which field shows that a manifest leaves the floor out, but only until we have written it.
  const appliers = managedFields.filter(({ operation }) => operation === "Apply");
  const setsFloor = JSON.stringify(appliers).includes(`"f:${floorField}"`);
  if (appliers.length > 0 && !setsFloor && !(STATE_ANNOTATION in annotations)) return undefined;
  const marks = [...Object.keys({ ...labels, ...annotations }), ...managedFields.map(({ manager }) => manager)];
  return MARKS.find(([mark]) => marks.includes(mark))?.[1];
}

/** Reads need no check of their own, since the doctor makes them. */
async function permissions(api: Kubernetes, object: ObjectReference, storeNamespace: string): Promise<Finding[]> {
  const { kind, namespace, name } = object;
  const { group, plural } = KINDS[kind].resource;
  const store = { resource: "configmaps", namespace: storeNamespace, name: storeName(object) };
  const needs: [V1ResourceAttributes, Finding["level"], string][] = [
    [{ verb: "patch", group, resource: plural, namespace, name }, "failure", "no floor can be set"],
    [{ verb: "create", resource: "events", namespace }, "warning", "changes leave no Event"],
    [{ verb: "create", ...store }, "warning", "no history is kept"],
    [{ verb: "patch", ...store }, "warning", "no history is kept"],
  ];
  const findings: Finding[] = [];
  for (const [resourceAttributes, level, effect] of needs) {
    const { status } = await call(api, "check a permission", (options) =>
      api.authorization.createSelfSubjectAccessReview({ body: { spec: { resourceAttributes } } }, options),
    );
    const { verb, resource, namespace: place } = resourceAttributes;
    const message = `These credentials may not ${verb} ${resource} in ${place}, so ${effect}. Grant that in Forewarm's Role.`;
    if (!status?.allowed) findings.push({ code: "missing-permission", level, message });
  }
  return findings.length > 0
    ? findings
    : [{ code: "permissions", level: "ok", message: "These credentials may make every write." }];
}

export function createInspector(api: Kubernetes, storeNamespace = api.ownNamespace): Inspector {
  return {
    permissions: (object) => permissions(api, object, storeNamespace),
    async surroundings(reference) {
      const object = await readObject(api, reference);
      const { floorField } = KINDS[reference.kind];
      const deployer = deployerOf(object.metadata, floorField);
      const conditions = (await hpaOf(api, reference, object))?.status?.conditions;
      return {
        findings: deployer ? [gitOpsFinding(deployer, reference, floorField)] : [],
        metricFailure: conditions?.find(({ type, reason }) => type === "ScalingActive" && reason?.startsWith("Failed"))
          ?.message,
      };
    },
  };
}
