import { Agent } from "node:https";
import {
  ApiException,
  AuthorizationV1Api,
  type ConfigurationOptions,
  CoreV1Api,
  CustomObjectsApi,
  KubeConfig,
  Observable,
  type PatchStrategy,
} from "@kubernetes/client-node";
import pRetry from "p-retry";
import { hasCode, messageOf, TargetError } from "../errors.ts";
import { SECOND_MS } from "../time.ts";

export interface Kubernetes {
  core: CoreV1Api;
  authorization: AuthorizationV1Api;
  /** Also serves built-in groups, as plain JSON, so that every kind of autoscaler is read in the same way. */
  objects: CustomObjectsApi;
  /** The pod's namespace, or that of the kubeconfig's context. */
  ownNamespace: string;
  timeoutMs: number;
}

const TIMEOUT_MS = 10 * SECOND_MS;
const RETRIES = 2;

/** Uses KUBECONFIG, ~/.kube/config or the pod's service account. */
export function connectKubernetes(): Kubernetes {
  const advice = "Set KUBECONFIG, or run in a pod with a service account.";
  const config = new KubeConfig();
  try {
    config.loadFromDefault();
  } catch (error) {
    // The later lines of a YAML error quote the file, which holds credentials.
    throw new TargetError("no-cluster", `Cannot read the kubeconfig: ${messageOf(error).split("\n")[0]}. ${advice}`);
  }
  // If it finds no kubeconfig, the library assumes a cluster on localhost:8080.
  const server = config.getCurrentCluster()?.server;
  if (!server || (config.getCurrentContext() === "loaded-context" && server === "http://localhost:8080")) {
    throw new TargetError("no-cluster", `No Kubernetes cluster is configured. ${advice}`);
  }
  reuseConnections(config);
  const ownNamespace = config.getContextObject(config.getCurrentContext())?.namespace ?? "default";
  return {
    ownNamespace,
    timeoutMs: TIMEOUT_MS,
    authorization: config.makeApiClient(AuthorizationV1Api),
    core: config.makeApiClient(CoreV1Api),
    objects: config.makeApiClient(CustomObjectsApi),
  };
}

/** The client makes a new agent, and so a TLS handshake, for each request. This reuses one until the credentials change. */
function reuseConnections(config: KubeConfig): void {
  const authenticate = config.applySecurityAuthentication.bind(config);
  let kept: { credentials: string; agent: Agent } | undefined;
  config.applySecurityAuthentication = async (request) => {
    await authenticate(request);
    const made = request.getAgent();
    // A proxy's agent is of another class, and is left as it is.
    if (made?.constructor !== Agent) return;
    const { options } = made as Agent;
    const credentials = ([options.ca, options.cert, options.key] as (Buffer | undefined)[]).join();
    if (kept?.credentials !== credentials)
      kept = { credentials, agent: new Agent({ ...options, keepAlive: true, timeout: TIMEOUT_MS }) };
    request.setAgent(kept.agent);
  };
}

/** The client sets no timeout of its own. */
function requestOptions(timeoutMs: number, patchStrategy: PatchStrategy | undefined): ConfigurationOptions {
  return {
    middlewareMergeStrategy: "append",
    middleware: [
      {
        pre(request) {
          request.setSignal(AbortSignal.timeout(timeoutMs));
          if (patchStrategy) request.setHeaderParam("Content-Type", patchStrategy);
          return new Observable(Promise.resolve(request));
        },
        post: (response) => new Observable(Promise.resolve(response)),
      },
    ],
  };
}

function serverMessage({ body }: ApiException<unknown>): string {
  try {
    return String((JSON.parse(String(body)) as { message: unknown }).message);
  } catch {
    return "the server does not know this kind of object or request";
  }
}

function explain(error: unknown, action: string): TargetError {
  const failure = `Cannot ${action}`;
  if (!(error instanceof ApiException)) {
    const isTimeout = error instanceof Error && error.name === "AbortError";
    const cause = isTimeout ? "no answer in time" : messageOf(error);
    return new TargetError("cluster-unavailable", `${failure}: ${cause}. Check that the API server can be reached.`);
  }
  const said = `${failure}: ${serverMessage(error)}.`;
  switch (error.code) {
    case 401:
      return new TargetError("forbidden", `${said} Renew the credentials.`);
    case 403:
      return new TargetError("forbidden", `${said} Grant that in Forewarm's Role.`);
    case 404:
      return new TargetError("not-found", `${said} Check the kind, namespace and name, and the kubeconfig's context.`);
    case 409:
      return new TargetError("conflict", `${failure}: it keeps changing. The next run tries again.`);
    case 400:
    case 422:
      return new TargetError("rejected", said);
    default:
      return new TargetError(
        "cluster-unavailable",
        `${failure}: the API server answered ${error.code}. Check its health.`,
      );
  }
}

/** One request, with a timeout and a plain error. Retrying a write is safe, since each carries a precondition. */
export function call<Result>(
  api: Kubernetes,
  action: string,
  send: (options: ConfigurationOptions) => Promise<Result>,
  patchStrategy?: PatchStrategy,
): Promise<Result> {
  const attempt = (): Promise<Result> =>
    send(requestOptions(api.timeoutMs, patchStrategy)).catch((error: unknown) => {
      throw explain(error, action);
    });
  return pRetry(attempt, {
    retries: RETRIES,
    minTimeout: 200,
    randomize: true,
    shouldRetry: ({ error }) => hasCode(error, "cluster-unavailable"),
  });
}
