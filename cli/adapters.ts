import type { Config } from "../src/config/resolve.ts";
import type { Kubernetes } from "../src/kubernetes/api.ts";
import { connectPrometheus } from "../src/sources/prometheus/client.ts";
import { prometheusSource } from "../src/sources/prometheus/source.ts";
import type { Services } from "../src/tick/services.ts";
import { installName } from "./environment.ts";

let connection: Promise<Kubernetes> | undefined;

/** The client takes half a second to load, so it is loaded only when a command first uses the cluster. */
export function kubernetes(): Promise<Kubernetes> {
  return (connection ??= import("../src/kubernetes/api.ts").then((api) => api.connectKubernetes()));
}

/** An adapter whose methods are all asynchronous, and which is made when one of them is called. */
function lazy<Adapter extends object>(make: () => Promise<Adapter>): Adapter {
  type Methods = Record<PropertyKey, (...received: unknown[]) => unknown>;
  return new Proxy({} as Adapter, {
    get:
      (_, method) =>
      async (...received: unknown[]) =>
        ((await make()) as Methods)[method]!(...received),
  });
}

export function liveServices(config: Pick<Config, "prometheus" | "storeNamespace">, connect = kubernetes): Services {
  const prometheus = config.prometheus && connectPrometheus(config.prometheus);
  const cluster = lazy(async () => {
    const [api, { kubernetesCluster }] = await Promise.all([connect(), import("../src/kubernetes/cluster.ts")]);

    return kubernetesCluster(api, { storeNamespace: config.storeNamespace ?? api.ownNamespace, name: installName() });
  });
  const store = lazy(async () =>
    (await import("../src/kubernetes/config-maps.ts")).configMapStore(await connect(), config.storeNamespace),
  );
  return {
    prometheus,
    cluster,
    store,
    source: prometheusSource(prometheus, (namespace, name) => cluster.hasPod(namespace, name)),
  };
}
