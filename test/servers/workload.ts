import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { inject, onTestFinished, vi } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { run } from "../../jobs/run.ts";
import { parseConfig } from "../../src/config/load.ts";
import { connectKubernetes } from "../../src/kubernetes/api.ts";
import { kubernetesCluster } from "../../src/kubernetes/cluster.ts";
import { apply, kubectl, writeKubeconfig } from "../stack/control-plane.ts";
import { metricFile } from "../stack/external-metrics.ts";
import { forewarm, scratchFile } from "../support/cli.ts";

export const plane = inject("controlPlane")!;

const name = "llama";

/** The least that `run` needs. */
export const RUN_RULES = [
  {
    apiGroups: ["autoscaling"],
    resources: ["horizontalpodautoscalers"],
    resourceNames: [name],
    verbs: ["get", "patch"],
  },
  { apiGroups: ["keda.sh"], resources: ["scaledobjects"], resourceNames: [name], verbs: ["get", "patch"] },
  { apiGroups: [""], resources: ["events"], verbs: ["create"] },
];

export function hpaManifest(spec: object = {}, metadata: object = {}) {
  const external = { metric: { name: "waiting" }, target: { type: "AverageValue", averageValue: "10" } };
  return {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name, ...metadata },
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
      minReplicas: 1,
      maxReplicas: 20,
      metrics: [{ type: "External", external }],
      behavior: {
        scaleDown: { stabilizationWindowSeconds: 0 },
        scaleUp: { policies: [{ type: "Pods", value: 50, periodSeconds: 1 }] },
      },
      ...spec,
    },
  };
}

export function scaledObjectManifest(spec: object = {}, metadata: object = {}) {
  const fullSpec = { scaleTargetRef: { name }, ...spec };
  return { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", metadata: { name, ...metadata }, spec: fullSpec };
}

const DEPLOYMENT = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: "vllm", image: "vllm/vllm-openai" }] },
    },
  },
};

function access(namespace: string, rules: object[]) {
  const [apiVersion, metadata] = ["rbac.authorization.k8s.io/v1", { name: "forewarm" }];
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion, kind: "Role", metadata, rules },
    {
      apiVersion,
      kind: "RoleBinding",
      metadata,
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", ...metadata },
      subjects: [{ kind: "ServiceAccount", namespace, ...metadata }],
    },
  ];
}

interface Setup {
  scaler?: { kind: string };
  rules?: object[];
  prometheusUrl?: string;
  target?: object;
}

/** A namespace with a Deployment, its autoscaler, a service account for Forewarm, and a config that points at them. */
export async function createWorkload({ scaler = hpaManifest(), rules = RUN_RULES, prometheusUrl, target }: Setup = {}) {
  const namespace = `test-${randomUUID().slice(0, 8)}`;
  const inNamespace = (...words: string[]) => kubectl(plane, ["-n", namespace, ...words]);
  const deploy = (...items: object[]) => apply(plane, items, "-n", namespace);
  await deploy(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    DEPLOYMENT,
    scaler,
    ...access(namespace, rules),
  );
  // Left in place, each HPA would keep the controller busy for the rest of the suite.
  onTestFinished(async () => {
    await inNamespace("delete", "hpa", "--all", "--wait=false");
  });
  const kubeconfig = writeKubeconfig(plane, await inNamespace("create", "token", "forewarm"));

  const pointer = { [scaler.kind === "ScaledObject" ? "scaledObject" : "hpa"]: `${namespace}/${name}` };
  const configText = (changes: object = {}, url = prometheusUrl) =>
    JSON.stringify({ prometheus: url && { url }, targets: [{ ...pointer, ...target, ...changes }] });
  const get = async (...words: string[]) =>
    JSON.parse(await inNamespace("get", ...words, "-o", "json", "--show-managed-fields"));

  /** The real adapters, for calling a job at a chosen time. */
  const connect = (changes?: object, url?: string) => {
    const config = parseConfig(configText(changes, url), "forewarm.yaml");
    vi.stubEnv("KUBECONFIG", kubeconfig);
    const cluster = kubernetesCluster(connectKubernetes());
    return { services: { ...liveServices(config, config.targets, "forewarm.yaml"), cluster }, targets: config.targets };
  };

  return {
    namespace,
    kubeconfig,
    kubectl: inNamespace,
    deploy,
    get,
    connect,
    object: () => get(scaler.kind, name),
    floor: async () => (await get(scaler.kind, name)).spec.minReplicas,
    replicas: async () => (await get("deployment", name)).spec.replicas,
    events: async () => (await get("events", "--field-selector", "source=forewarm")).items,
    edit: (spec: object) => inNamespace("patch", scaler.kind, name, "--type=merge", "-p", JSON.stringify({ spec })),
    setWaiting: (requests: number) => writeFileSync(metricFile(plane.folder, namespace), String(requests)),
    async tick(nowMs: number, changes?: object, url?: string) {
      const { services, targets } = connect(changes, url);
      return (await run(services, targets, nowMs))[0]!;
    },
    cli: (...words: string[]) =>
      forewarm([...words, "--config", scratchFile("forewarm.yaml", configText())], { KUBECONFIG: kubeconfig }),
  };
}
