import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { run } from "../../jobs/run.ts";
import { loadConfig } from "../../src/config/load.ts";
import { userValueOf } from "../../src/floor/ownership.ts";

import { handleOf, readObject } from "../../src/kubernetes/objects.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { alignDown, HOUR_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { forewarm } from "../support/cli.ts";
import { serve } from "../support/http.ts";
import { requestCounters } from "../support/traffic.ts";
import { apiProxy, type Fault, relay } from "./api-proxy.ts";
import { connectAs, createWorkload, hpaManifest, plane } from "./workload.ts";

const [USER_VALUE, NEEDED] = [2, 4];
const TIMEOUT_MS = 400;

describe.skipIf(!plane)("a run that is broken at each of its requests", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  beforeAll(async () => {
    // Each attempt reads all of the history, so it is short. Even a quarter more than this rate needs only four replicas.
    const startMs = alignDown(Date.now(), HOUR_MS) - 3 * HOUR_MS;
    const traffic = generateTraffic({ startMs, days: 0.25, shape: () => 12.5, noise: 0 });
    prometheus = await startPrometheus(requestCounters(traffic, { model_name: "llama" }));
  });
  afterAll(() => prometheus.stop());

  /** Calls `attempt` for each kind of request in turn, with `meddle` deciding the fate of that request and its retries. */
  async function breakEach(
    meddle: () => Fault | undefined,
    attempt: (proxied: { kubeconfig: string; configFile: string }) => Promise<unknown>,
  ) {
    const seen: string[] = [];
    let broken: string | undefined;
    const fate = ({ method, url, headers }) => {
      const kind = `${method} ${url.split("?")[0]} ${headers["content-type"] ?? ""} ${/kube_deployment/.test(url)}`;
      if (!seen.includes(kind)) seen.push(kind);
      return kind === broken ? meddle() : undefined;
    };
    const prometheusUrl = await serve((request, response) => relay(prometheus.url, request, response, fate(request)));
    const llama = await createWorkload({
      autoscaler: hpaManifest({ minReplicas: USER_VALUE }),
      prometheusUrl,
      target: { model: "llama", capacity: 4 },
    });
    const proxied = { kubeconfig: await apiProxy(llama.kubeconfig, fate), configFile: llama.configFile };
    const { api, services, targets } = llama.connect({}, prometheus.url);
    const object = targets[0]!.object!;
    const admin = connectAs(plane.adminKubeconfig);

    await attempt(proxied);
    for (const kind of seen) {
      await handleOf(api, object).patch({ metadata: { annotations: null }, spec: { minReplicas: USER_VALUE } });
      await admin.core.deleteCollectionNamespacedConfigMap({ namespace: llama.namespace });
      broken = kind;
      await attempt(proxied);
      const autoscaler = await services.cluster.read(object);
      expect([kind, autoscaler.value, userValueOf(autoscaler)]).toEqual([
        kind,
        expect.toBeOneOf([USER_VALUE, NEEDED]),
        USER_VALUE,
      ]);
      expect([kind, await run(services, targets, Date.now())]).toMatchObject([
        kind,
        [{ applied: NEEDED, userValue: USER_VALUE }],
      ]);
      expect([kind, JSON.stringify((await readObject(api, object)).metadata.managedFields)]).not.toMatchObject([
        kind,
        expect.stringContaining('"forewarm"'),
      ]);
    }
    return seen;
  }

  // Most of the time is spent waiting between retries, so the kinds of fault run side by side.
  it("by a refusal, a hang, a lost reply or an error loses nothing, and the next run heals it", async () => {
    const breakBy = (fault: Fault) => {
      let attempts = 0;
      return breakEach(
        () => fault,
        async ({ kubeconfig, configFile }) => {
          const config = loadConfig(configFile);
          // The first attempt finds out which requests there are, so none of it may time out.
          const timeoutMs = attempts++ > 0 && (fault === "hang" || fault === "cut") ? TIMEOUT_MS : 20_000;
          const api = { ...connectAs(kubeconfig), timeoutMs };
          const services = liveServices(
            { ...config, prometheus: { ...config.prometheus!, timeoutMs } },
            async () => api,
          );
          const [result] = await run(services, config.targets, Date.now());
          expect([fault, JSON.stringify(result)]).toEqual([fault, expect.not.stringContaining("internal-error")]);
        },
      );
    };
    // The HPA, its workload and pods, the store, history, the patch, releasing the field, the Event and the store's write.
    for (const seen of await Promise.all((["refuse", "hang", "cut", 409, 429, 500] as const).map(breakBy))) {
      expect(seen.length).toBeGreaterThanOrEqual(9);
    }
  });

  it("by killing the process loses nothing, and the next run heals it", async () => {
    let child: ReturnType<typeof forewarm>;
    const signals: unknown[] = [];
    const seen = await breakEach(
      () => (child.kill("SIGKILL") ? "hang" : undefined),
      async ({ kubeconfig, configFile }) =>
        signals.push((await (child = forewarm(["run", "--config", configFile], { KUBECONFIG: kubeconfig }))).signal),
    );
    expect(signals.slice(1)).toEqual(seen.map(() => "SIGKILL"));
  });
});
