import type { Services } from "../jobs/services.ts";
import type { Config } from "../src/config/resolve.ts";
import { UsageError } from "../src/errors.ts";
import type { Kubernetes } from "../src/kubernetes/api.ts";
import { connectPrometheus } from "../src/prometheus/client.ts";
import { prometheusHistory } from "../src/prometheus/history.ts";
import type { Target } from "../src/target.ts";

let connection: Promise<Kubernetes> | undefined;

/** The client takes half a second to load, so only commands that reach the cluster pay for it. */
export function kubernetes(): Promise<Kubernetes> {
  return (connection ??= import("../src/kubernetes/api.ts").then((api) => api.connectKubernetes()));
}

export function liveServices({ prometheus }: Pick<Config, "prometheus">, targets: Target[], file: string): Services {
  const needy = targets.find(({ demand }) => demand);
  if (needy && !prometheus) {
    throw new UsageError(`${file}: prometheus.url is missing; the target ${needy.name} needs it for its history.`);
  }
  return {
    cluster: {
      async read(object) {
        const { kubernetesCluster } = await import("../src/kubernetes/cluster.ts");
        return kubernetesCluster(await kubernetes()).read(object);
      },
    },
    history: (...request) => prometheusHistory(connectPrometheus(prometheus!))(...request),
  };
}
