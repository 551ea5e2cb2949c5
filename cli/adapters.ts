import type { Services } from "../src/tick/services.ts";
import type { Config } from "../src/config/resolve.ts";
import type { Kubernetes } from "../src/kubernetes/api.ts";
import { connectPrometheus } from "../src/sources/prometheus/client.ts";

let connection: Promise<Kubernetes> | undefined;

/** The client takes half a second to load, so only commands that reach the cluster pay for it. */
export function kubernetes(): Promise<Kubernetes> {
  return (connection ??= import("../src/kubernetes/api.ts").then((api) => api.connectKubernetes()));
}

export function liveServices(
  { prometheus, storeNamespace }: Pick<Config, "prometheus" | "storeNamespace">,
  connect = kubernetes,
): Services {
  return {
    prometheus: prometheus && connectPrometheus(prometheus),
    cluster: {
      async read(object) {
        const { kubernetesCluster } = await import("../src/kubernetes/cluster.ts");
        return kubernetesCluster(await connect()).read(object);
      },
    },
    async shelves(name) {
      const { configMapShelves } = await import("../src/kubernetes/config-maps.ts");
      return configMapShelves(await connect(), storeNamespace)(name);
    },
  };
}
