import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { expect, inject, onTestFinished, vi } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { run } from "../../jobs/run.ts";
import { kindOf } from "../../src/autoscalers/kinds.ts";
import { parseConfig } from "../../src/config/load.ts";
import { statusOf } from "../../src/floor/reasons.ts";
import { connectKubernetes } from "../../src/kubernetes/api.ts";
import { connectAdmin } from "../stack/admin.ts";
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
  {
    apiGroups: ["keda.sh", "serving.kserve.io", "autoscaling.aibrix.ai"],
    resources: ["scaledobjects", "inferenceservices", "llminferenceservices", "podautoscalers"],
    resourceNames: [name],
    verbs: ["get", "patch"],
  },
  { apiGroups: [""], resources: ["events"], verbs: ["create"] },
  {
    apiGroups: ["apps", "leaderworkerset.x-k8s.io"],
    resources: ["deployments", "leaderworkersets"],
    verbs: ["get"],
  },
  { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
];

/** With this too, history is kept between runs. */
export const STORE_RULE = { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "create", "patch"] };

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

export const DEPLOYMENT = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: {
        terminationGracePeriodSeconds: 450,
        containers: [
          {
            name: "vllm",
            image: "vllm/vllm-openai",
            readinessProbe: { httpGet: { path: "/health", port: 8000 } },
            resources: { limits: { "nvidia.com/gpu": 2 } },
          },
        ],
      },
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
  autoscaler?: { kind: string };
  rules?: object[];
  prometheusUrl?: string;
  target?: object;
  interval?: string;
}

/** A namespace with a Deployment, its autoscaler, a service account for Forewarm, and a config that points at them. */
export async function createWorkload({
  autoscaler = hpaManifest(),
  rules = [...RUN_RULES, STORE_RULE],
  prometheusUrl,
  target,
  interval,
}: Setup = {}) {
  const namespace = `test-${randomUUID().slice(0, 8)}`;
  const inNamespace = (...words: string[]) => kubectl(plane, ["-n", namespace, ...words]);
  const deploy = (...items: object[]) => apply(plane, items, "-n", namespace);
  const admin = connectAdmin(plane, namespace);
  const ownNamespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
  for (const object of [ownNamespace, DEPLOYMENT, autoscaler, ...access(namespace, rules)]) await admin.apply(object);
  // Left in place, each HPA would keep the controller busy for the rest of the suite.
  onTestFinished(async () => {
    await admin.request("DELETE", "autoscaling/v2", "/horizontalpodautoscalers");
  });
  const { token } = (await admin.request("POST", "v1", "/serviceaccounts/forewarm/token", { spec: {} })).status;
  const kubeconfig = writeKubeconfig(plane, token);
  // The API server learns of a new Role a moment after it has stored it.
  if (rules[0]) await expect.poll(() => admin.isAllowed("forewarm", rules[0], name)).toBe(true);

  let arePodsSet = false;
  const pointer = { [kindOf(autoscaler).setting]: `${namespace}/${name}` };
  const configText = (changes: object = {}, url = prometheusUrl) =>
    JSON.stringify({
      prometheus: url && { url },
      storeNamespace: namespace,
      interval,
      targets: [{ ...pointer, ...target, ...changes }],
    });
  const get = async (...words: string[]) =>
    JSON.parse(await inNamespace("get", ...words, "-o", "json", "--show-managed-fields"));

  /** The real adapters, for calling a job at a chosen time. */
  const connect = (changes?: object, url?: string) => {
    const config = parseConfig(configText(changes, url), "forewarm.yaml");
    const api = connectAs(kubeconfig);
    return { api, services: liveServices(config, async () => api), targets: config.targets };
  };

  const configFile = scratchFile("forewarm.yaml", configText());
  const environment: Record<string, string> = { KUBECONFIG: kubeconfig };
  return {
    namespace,
    kubeconfig,
    kubectl: inNamespace,
    deploy,
    get,
    connect,
    object: () => admin.read(autoscaler),
    floor: async () => (await admin.read(autoscaler)).spec.minReplicas,
    replicas: async () => (await admin.read(DEPLOYMENT)).spec.replicas,
    events: async () => (await get("events", "--field-selector", "source=forewarm")).items,
    edit: (spec: object) => inNamespace("patch", autoscaler.kind, name, "--type=merge", "-p", JSON.stringify({ spec })),
    /** No kubelet runs here, so a test says what became of each pod. */
    async setPods(podStatus: (createdMs: number, index: number) => object) {
      arePodsSet = true;
      const { items } = await get("pods");
      for (const [index, { metadata }] of items.entries()) {
        const status = podStatus(Date.parse(metadata.creationTimestamp), index);
        await inNamespace(
          "patch",
          "pod",
          metadata.name,
          "--subresource=status",
          "--type=merge",
          "-p",
          JSON.stringify({ status }),
        );
      }
    },
    podCount: async () => (await admin.request("GET", "v1", "/pods")).items.length,
    setWaiting: (requests: number) => writeFileSync(metricFile(plane.folder, namespace), String(requests)),
    async tick(nowMs: number, changes?: object, url?: string) {
      const { services, targets } = connect(changes, url);
      const [result] = await run(services, targets, nowMs);
      // No pod here becomes ready by itself, so warm-ups are judged only in tests that set the pods' status.
      const notices = result!.notices.filter(({ code }) => arePodsSet || code !== "not-ready");
      return { ...result!, notices, status: statusOf(notices) };
    },
    configFile,
    environment,
    cli: (...words: string[]) => forewarm([...words, "--config", configFile], environment),
  };
}

export function connectAs(kubeconfig: string) {
  vi.stubEnv("KUBECONFIG", kubeconfig);
  return connectKubernetes();
}

export const codesOf = (result) => result.notices.map(({ code }) => code);

export function readyAfter(createdMs: number, waitSeconds: number, totalSeconds: number) {
  const reached = (type: string, seconds: number) => ({
    type,
    status: "True",
    lastTransitionTime: new Date(createdMs + seconds * 1000),
  });
  return { phase: "Running", conditions: [reached("PodScheduled", waitSeconds), reached("Ready", totalSeconds)] };
}
