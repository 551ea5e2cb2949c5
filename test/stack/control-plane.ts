import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { startExternalMetrics } from "./external-metrics.ts";
import { program } from "./programs.ts";
import { answers, freePort, GO_SETTINGS, LOOPBACK, makeCertificate, startServer } from "./server.ts";

export interface ControlPlane {
  folder: string;
  server: string;
  certificateFile: string;
  adminKubeconfig: string;
}

export function writeKubeconfig(plane: Omit<ControlPlane, "adminKubeconfig">, token: string, namespace?: string) {
  const file = join(plane.folder, `${randomUUID()}.kubeconfig`);
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster: { server: plane.server, "certificate-authority": plane.certificateFile } }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
    "current-context": "test",
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}

export async function kubectl(plane: ControlPlane, words: string[], input?: object) {
  const flags = ["--kubeconfig", plane.adminKubeconfig, "--cache-dir", join(plane.folder, "cache")];
  return (await execa(program("kubectl"), [...flags, ...words], { input: JSON.stringify(input), env: GO_SETTINGS }))
    .stdout;
}

export function apply(plane: ControlPlane, items: object[], ...flags: string[]) {
  return kubectl(plane, ["apply", "--server-side", "-f", "-", ...flags], { apiVersion: "v1", kind: "List", items });
}

const fields = (properties?: object, required?: string[]) => ({
  type: "object",
  "x-kubernetes-preserve-unknown-fields": true,
  properties,
  required,
});
const count = (minimum: number) => ({ type: "integer", minimum });

/** A kind without its operator, which is enough for what Forewarm reads and patches. */
const definition = (
  group: string,
  version: string,
  kind: string,
  spec?: object,
  plural = `${kind.toLowerCase()}s`,
) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope: "Namespaced",
    names: { kind, plural },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: fields(spec && { spec }) },
      },
    ],
  },
});

const OPERATOR_DEFINITIONS = [
  definition(
    "serving.kserve.io",
    "v1beta1",
    "InferenceService",
    fields({ predictor: fields({ minReplicas: count(0), maxReplicas: count(0) }) }, ["predictor"]),
  ),
  definition(
    "serving.kserve.io",
    "v1alpha2",
    "LLMInferenceService",
    fields({ scaling: fields({ minReplicas: count(1), maxReplicas: count(1) }, ["maxReplicas"]) }),
  ),
  definition(
    "autoscaling.aibrix.ai",
    "v1alpha1",
    "PodAutoscaler",
    fields({ minReplicas: count(0), maxReplicas: count(1) }, ["maxReplicas", "scaleTargetRef"]),
  ),
];

function asFlags(settings: Record<string, string | number | boolean>) {
  return Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
}

/** etcd, kube-apiserver with RBAC, and the HPA controller. Each way to stop one is pushed onto `stops`. */
export async function startControlPlane(folder: string, stops: (() => Promise<unknown>)[]): Promise<ControlPlane> {
  const [clientUrl, peerUrl] = [`http://${LOOPBACK}:${await freePort()}`, `http://${LOOPBACK}:${await freePort()}`];
  const etcdFlags = asFlags({
    "data-dir": "etcd",
    "unsafe-no-fsync": true,
    "listen-client-urls": clientUrl,
    "advertise-client-urls": clientUrl,
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    "initial-cluster": `default=${peerUrl}`,
  });
  stops.push(await startServer("etcd", etcdFlags, folder, () => answers(`${clientUrl}/health`)));

  const certificate = await makeCertificate(folder);
  const { keyFile, certificateFile } = certificate;
  const [port, token] = [await freePort(), randomUUID()];
  writeFileSync(join(folder, "tokens.csv"), `${token},admin,admin,system:masters\n`);
  const address = { folder, server: `https://${LOOPBACK}:${port}`, certificateFile };
  const plane = { ...address, adminKubeconfig: writeKubeconfig(address, token) };
  const apiFlags = asFlags({
    "etcd-servers": clientUrl,
    "bind-address": LOOPBACK,
    "secure-port": port,
    "advertise-address": LOOPBACK,
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "127.77.0.0/24",
    "tls-cert-file": certificateFile,
    "tls-private-key-file": keyFile,
    "token-auth-file": "tokens.csv",
    "authorization-mode": "RBAC",
    "enable-priority-and-fairness": false,
    "service-account-issuer": plane.server,
    "service-account-key-file": certificateFile,
    "service-account-signing-key-file": keyFile,
  });
  stops.push(await startServer("kube-apiserver", apiFlags, folder, () => kubectl(plane, ["get", "--raw", "/readyz"])));

  const metrics = await startExternalMetrics(folder, certificate);
  stops.push(metrics.stop);
  await apply(plane, [
    definition("keda.sh", "v1alpha1", "ScaledObject"),
    definition("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet"),
    ...OPERATOR_DEFINITIONS,
    ...metrics.manifests,
  ]);
  await kubectl(plane, ["wait", "--for=condition=Available", "apiservice/v1beta1.external.metrics.k8s.io"]);

  const controllerFlags = asFlags({
    kubeconfig: plane.adminKubeconfig,
    "secure-port": 0,
    "leader-elect": false,
    controllers:
      "horizontalpodautoscaling,deployment,replicaset,serviceaccount,namespace,garbagecollector,resourcequota",
    "horizontal-pod-autoscaler-sync-period": process.env.HPA_SYNC_PERIOD ?? "1s",
    // A count that misses a new pod is otherwise corrected only after five minutes.
    "resource-quota-sync-period": "5s",
    "kube-api-qps": 200,
    "kube-api-burst": 400,
  });
  const hasStarted = () => kubectl(plane, ["get", "serviceaccount", "default"]);
  stops.push(await startServer("kube-controller-manager", controllerFlags, folder, hasStarted));
  return plane;
}
