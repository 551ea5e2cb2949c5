import { floorPathOf, kindOf } from "../autoscalers/kinds.ts";
import type { ObjectReference } from "../target.ts";
import type { Finding } from "./finding.ts";

export type Deployer = "argo-cd" | "flux-kustomization" | "flux-helm-release" | "helm";

const NAMES: Record<Deployer, string> = {
  "argo-cd": "Argo CD",
  "flux-kustomization": "A Flux Kustomization",
  "flux-helm-release": "A Flux HelmRelease",
  helm: "Helm",
};

function ignoreRule(deployer: Deployer, object: ObjectReference, path: string): string | undefined {
  const { kind, namespace, name } = object;
  const flux = `- paths: [${path}]\n  target: { kind: ${kind}, name: ${name}, namespace: ${namespace} }`;
  const indented = (spaces: number): string => flux.replaceAll(/^/gm, " ".repeat(spaces));
  switch (deployer) {
    case "argo-cd":
      // The first part alone hides the difference, but a sync still resets the field.
      return `spec:
  ignoreDifferences:
    - { group: ${kindOf(object).resource.group}, kind: ${kind}, name: ${name}, namespace: ${namespace}, jsonPointers: [${path}] }
  syncPolicy:
    syncOptions: [RespectIgnoreDifferences=true]`;
    case "flux-kustomization":
      return `spec: # needs kustomize-controller 1.9 or later\n  ignore:\n${indented(4)}`;
    case "flux-helm-release":
      return `spec:\n  driftDetection:\n    ignore:\n${indented(6)}`;
    case "helm":
      return undefined;
  }
}

export function gitOpsFinding(deployer: Deployer, object: ObjectReference): Finding {
  const path = floorPathOf(object);
  const floorField = path.at(-1)!;
  const snippet = ignoreRule(deployer, object, `/${path.join("/")}`);
  const problem = `${NAMES[deployer]} deploys this object, and resets a raised floor if its manifest sets ${floorField}.`;
  const advice = `Leave ${floorField} out of the manifest and set minReplicas in Forewarm's config${snippet ? ", or add this rule:" : "."}`;
  return {
    code: `deployed-by-${deployer}`,
    level: "warning",
    message: `${problem} ${advice}`,
    ...(snippet && { snippet }),
  };
}
