import type { V1ResourceAttributes } from "@kubernetes/client-node";
import type { KubernetesObject } from "../autoscalers/kind.ts";
import { floorPathOf, kindOf, storeEntryName } from "../autoscalers/kinds.ts";
import type { Finding } from "../diagnosis/finding.ts";
import { type Deployer, gitOpsFinding } from "../diagnosis/gitops.ts";
import { STATE_ANNOTATION } from "../store/annotations.ts";
import { storeName } from "../store/history.ts";
import type { ObjectReference } from "../target.ts";
import { call, type Kubernetes } from "./api.ts";
import { readObject } from "./objects.ts";

export interface Inspector {
  permissions(object: ObjectReference): Promise<Finding[]>;
  gitOps(object: ObjectReference): Promise<Finding[]>;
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
  { metadata: { labels, annotations, managedFields } }: KubernetesObject,
  floorField: string,
): Deployer | undefined {
  // managedFields can show that a manifest leaves the floor out, but only until Forewarm first writes the floor.
  const appliers = managedFields.filter(({ operation }) => operation === "Apply");
  const setsFloor = JSON.stringify(appliers).includes(`"f:${floorField}"`);
  if (appliers.length > 0 && !setsFloor && !(STATE_ANNOTATION in annotations)) return undefined;
  const marks = [...Object.keys({ ...labels, ...annotations }), ...managedFields.map(({ manager }) => manager)];
  return MARKS.find(([mark]) => marks.includes(mark))?.[1];
}

/** Read permissions need no check, because the doctor does those reads. */
async function permissions(api: Kubernetes, object: ObjectReference, storeNamespace: string): Promise<Finding[]> {
  const { namespace, name } = object;
  const { group, plural } = kindOf(object).resource;
  const store = { resource: "configmaps", namespace: storeNamespace, name: storeName(object) };
  const needs: [V1ResourceAttributes, Finding["level"], string][] = [
    [{ verb: "patch", group, resource: plural, namespace, name }, "failure", "no floor can be set"],
    [{ verb: "create", resource: "events", namespace }, "warning", "changes leave no Event"],
    [{ verb: "create", ...store }, "warning", "no history is kept"],
    [{ verb: "patch", ...store }, "warning", "no history is kept"],
    [
      { verb: "patch", ...store, name: storeEntryName("state", object) },
      "warning",
      "your own minimum is not backed up",
    ],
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
    : [
        {
          code: "permissions",
          level: "ok",
          message: "These credentials have the write permissions that Forewarm needs.",
        },
      ];
}

export function createInspector(api: Kubernetes, storeNamespace = api.ownNamespace): Inspector {
  return {
    permissions: (object) => permissions(api, object, storeNamespace),
    async gitOps(reference) {
      const deployer = deployerOf(await readObject(api, reference), floorPathOf(reference).at(-1)!);
      return deployer ? [gitOpsFinding(deployer, reference)] : [];
    },
  };
}
