import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { LOOPBACK } from "./server.ts";

const GROUP = "external.metrics.k8s.io";
const apiVersion = `${GROUP}/v1beta1`;

export const metricFile = (folder: string, namespace: string) => join(folder, `${namespace}.metric`);

function reply(folder: string, path: string) {
  const [, namespace, metricName] = /\/namespaces\/([\w-]+)\/([\w-]+)/.exec(path) ?? [];
  if (!namespace) {
    const resources = [{ name: "waiting", namespaced: true, kind: "ExternalMetricValueList", verbs: ["get"] }];
    return { kind: "APIResourceList", apiVersion: "v1", groupVersion: apiVersion, resources };
  }
  const file = metricFile(folder, namespace);
  const value = (existsSync(file) && readFileSync(file, "utf8")) || "0";
  const items = [{ metricName, metricLabels: {}, timestamp: new Date().toISOString(), value }];
  return { kind: "ExternalMetricValueList", apiVersion, metadata: {}, items };
}

/** Stands in for vLLM's load as the HPA reads it: each namespace's value is whatever its file holds. */
export async function startExternalMetrics(folder: string, certificate: { key: Buffer; cert: Buffer }) {
  const server = createServer(certificate, (request, response) => {
    const isKnown = request.url!.startsWith(`/apis/${apiVersion}`);
    response.writeHead(isKnown ? 200 : 404, { "content-type": "application/json" });
    response.end(isKnown ? JSON.stringify(reply(folder, request.url!)) : "{}");
  });
  await once(server.listen(0, LOOPBACK), "listening");
  const service = { namespace: "kube-system", name: "external-metrics" };
  const manifests = [
    { apiVersion: "v1", kind: "Service", metadata: service, spec: { type: "ExternalName", externalName: "localhost" } },
    {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: `v1beta1.${GROUP}` },
      spec: {
        group: GROUP,
        version: "v1beta1",
        groupPriorityMinimum: 100,
        versionPriority: 100,
        insecureSkipTLSVerify: true,
        service: { ...service, port: (server.address() as AddressInfo).port },
      },
    },
  ];
  return { manifests, stop: async () => server.close().closeAllConnections() };
}
