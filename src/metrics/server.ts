import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { Counter, Registry } from "@prometheus-io/client";
import { registryOf } from "./registry.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Observed {
  snapshots(): Promise<Snapshot[]>;
  isReady(): boolean;
}

export function failureCounter(): Counter<"target" | "reason"> {
  const help = "Runs in this worker that failed, by reason.";
  return new Counter({ name: "forewarm_failures_total", help, labelNames: ["target", "reason"], registers: [] });
}

/** Serves /metrics, /healthz and /readyz. */
export async function serveMetrics(
  address: { host: string; port: number },
  observed: Observed,
  failures: Counter,
): Promise<Server> {
  const answer = async (path: string | undefined): Promise<[number, string]> => {
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/readyz") return observed.isReady() ? [200, "ok\n"] : [503, "Redis cannot be reached\n"];
    if (path !== "/metrics") return [404, "not found\n"];
    const registry = registryOf(await observed.snapshots());
    registry.registerMetric(failures);
    return [200, await registry.metrics()];
  };
  const server = createServer((request, response) => {
    answer(request.url?.split("?")[0]).then(
      ([status, body]) => response.writeHead(status, { "content-type": Registry.PROMETHEUS_CONTENT_TYPE }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(address), "listening");
  return server;
}
