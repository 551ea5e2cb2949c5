import { readFileSync } from "node:fs";
import { Agent } from "node:https";
import fetch from "node-fetch";
import type { ControlPlane } from "./control-plane.ts";

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
}

/** For the requests that every test makes, or polls. Starting kubectl for each would take most of the tests' time. */
export function connectAdmin({ server, certificateFile, adminKubeconfig }: ControlPlane, namespace: string) {
  const { token } = JSON.parse(readFileSync(adminKubeconfig, "utf8")).users[0].user;
  const agent = new Agent({ ca: readFileSync(certificateFile), keepAlive: true });

  async function request(method: string, apiVersion: string, path: string, body?: object) {
    const type = method === "PATCH" ? "application/apply-patch+yaml" : "application/json";
    const url = `${server}/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${namespace}${path}`;
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    const reply = await fetch(url, { method, headers, agent, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${url}: ${await reply.text()}`);
    return reply.json();
  }
  const pathOf = ({ kind, metadata }: Manifest) =>
    kind === "Namespace" ? "" : `/${kind.toLowerCase()}s/${metadata.name}`;
  return {
    request,
    read: (object: Manifest) => request("GET", object.apiVersion, pathOf(object)),
    /** Whether a service account has the first right that an RBAC rule gives. */
    async isAllowed(account: string, { apiGroups: [group], resources: [resource], verbs: [verb] }, name: string) {
      const spec = {
        user: `system:serviceaccount:${namespace}:${account}`,
        resourceAttributes: { namespace, group, resource, verb, name },
      };
      return (await request("POST", "authorization.k8s.io/v1", "/localsubjectaccessreviews", { spec })).status.allowed;
    },
    /** The same write as `kubectl apply --server-side`. */
    apply: (object: Manifest) => request("PATCH", object.apiVersion, `${pathOf(object)}?fieldManager=kubectl`, object),
  };
}
