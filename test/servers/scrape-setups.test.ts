import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { checkSeries, suggestSeries } from "../../src/diagnosis/series.ts";
import { DEFAULT_AUTOSCALER } from "../../src/floor/autoscaler.ts";
import { connectPrometheus } from "../../src/sources/prometheus/client.ts";
import { prometheusSource } from "../../src/sources/prometheus/source.ts";
import { servedModels } from "../../src/sources/prometheus/survey.ts";
import { defaultConfig } from "../../src/target.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { serve } from "../support/http.ts";
import { scrapedEngine } from "../support/traffic.ts";
import { plane } from "./workload.ts";

const NOW_MS = Date.parse("2026-06-01T12:55:00Z");
const SPAN = { fromMs: NOW_MS - 2 * HOUR_MS, toMs: NOW_MS + 10 * MINUTE_MS };
const LONG_NAME = "l".repeat(49);
const podOf = (index: number, workload = "llama") =>
  `${`${workload}-5d9f8c7b64-`.slice(0, 58)}x2x${String(index).padStart(2, "0")}`;
const ago = (minutes: number) => NOW_MS - minutes * MINUTE_MS;

/** Three pods that serve 12 requests a second together. */
function pods(labelsOf: (pod: string, address: string) => object, { workload = "llama", count = 3, ...scrape } = {}) {
  return Array.from({ length: count }, (_, index) => {
    const labels = labelsOf(podOf(index, workload), `10.0.0.${index}:8000`);
    return scrapedEngine({
      ...SPAN,
      rps: 12 / count,
      ...scrape,
      labels,
      isMissed: (timeMs) => scrape.isMissed?.(timeMs, index),
    });
  }).flat();
}
const direct = (more = {}, scrape = {}) =>
  pods((pod, instance) => ({ namespace: "inference", pod, instance, job: "pods", ...more }), scrape);
const named = (namespaceLabel: string, podLabel: string, more = {}) =>
  ["inference", "staging"].flatMap((namespace) =>
    pods((pod) => ({ [namespaceLabel]: namespace, [podLabel]: pod, ...more }), {
      rps: namespace === "staging" ? 13 : 4,
    }),
  );
const COLLECTOR = { namespace: "monitoring", pod: "collector-0", instance: "10.9.9.9:8889", job: "collector" };
const halves = (first: object, second: object) => [...direct(first, { rps: 2 }), ...direct(second, { rps: 2 })];
const onPort = (port: number, more = {}) =>
  pods(
    (pod, address) => ({ namespace: "inference", pod, instance: address.replace("8000", port), job: "pods", ...more }),
    { rps: 2 },
  );
/** Adds the time at which each pod's server created its counter. */
const created = (series, secondsOf: (pod: number) => number) =>
  series.flatMap((each, pod) => [
    each,
    {
      ...each,
      name: "vllm:request_success_created",
      samples: each.samples.map(([timeMs]) => [timeMs, secondsOf(pod)]),
    },
  ]);
const sidecar = pods(
  (pod, address) => ({ namespace: "inference", pod, instance: address.replace("8000", "9088"), job: "pods" }),
  { offsetMs: 20_000 },
);

const SETUPS = {
  "one job also scrapes a sidecar that repeats the metrics": [
    ...created(direct({ container: "vllm" }), (pod) => 1.78e9 + pod),
    ...created(sidecar, (pod) => 1.78e9 + pod),
  ],
  "one job also scrapes a sidecar, which has not shown one pod's restart yet": [
    ...created(direct(), (pod) => 1.78e9 + pod),
    ...created(sidecar, (pod) => 1.78e9 + (pod || -600)),
  ],
  "each pod has two servers with equal loads, started a millisecond apart": [8000, 8001].flatMap((port) =>
    created(onPort(port), (pod) => 1.78e9 + pod + port / 1000),
  ),
  "two jobs scrape each pod": [...direct(), ...direct({ job: "service", service: "llama" }, { everyMs: 30_000 })],
  "an HA pair is not deduplicated": [...direct({ ha: "a" }), ...direct({ ha: "b" }, { offsetMs: 20_000 })],
  "a second job scrapes for half an hour": [
    ...direct(),
    ...direct({ job: "trial" }, { fromMs: ago(50), toMs: ago(20), everyMs: 15_000 }),
  ],
  "a second job knows only addresses": [...direct(), ...pods((_, instance) => ({ instance, job: "static" }))],
  "the pods are both scraped and relayed": [
    ...direct({}, { everyMs: 30_000 }),
    ...named("exported_namespace", "exported_pod", COLLECTOR),
  ],
  "each pod has two engines, scraped twice": ["pods", "service"].flatMap((job) =>
    halves({ engine: "0", job }, { engine: "1", job }),
  ),
  "each pod has servers on two ports, scraped twice": [8000, 8001].flatMap((port) =>
    ["a", "b"].flatMap((replica) => onPort(port, { replica })),
  ),
  "staging shows in kubernetes_namespace": named("kubernetes_namespace", "kubernetes_pod_name"),
  "staging shows in k8s_namespace_name": named("k8s_namespace_name", "k8s_pod_name", COLLECTOR),
  "staging shows in labels with unusual names": named("ns", "source", COLLECTOR),
  "a collector relays the series": named("exported_namespace", "exported_pod", COLLECTOR),
  "a collector in the same namespace relays them": named("exported_namespace", "exported_pod", {
    ...COLLECTOR,
    namespace: "inference",
  }),
  "another label has namespace in its name": named("namespace", "pod", { service_namespace: "shop" }),
  "the labels were renamed an hour ago": [
    ...pods((pod) => ({ kubernetes_namespace: "inference", kubernetes_pod_name: pod }), { toMs: ago(55) }),
    ...direct({}, { fromMs: ago(65) }),
  ],
};

const TOKENS = {
  "vllm:request_success_total": 1,
  "vllm:prompt_tokens_total": 1000,
  "vllm:generation_tokens_total": 100,
};
const VERSIONS = {
  "2026": {
    prompt_tokens_cached_total: 250,
    prefix_cache_hits_total: 1,
    prefix_cache_queries_total: 2,
    inter_token_latency_seconds_sum: 2,
    inter_token_latency_seconds_count: 100,
  },
  "0.10": {
    prefix_cache_hits_total: 500,
    prefix_cache_queries_total: 2000,
    gpu_prefix_cache_hits_total: 500,
    gpu_prefix_cache_queries_total: 2000,
    time_per_output_token_seconds_sum: 2,
    time_per_output_token_seconds_count: 100,
  },
  "0.8": {
    gpu_prefix_cache_hits_total: 250,
    gpu_prefix_cache_queries_total: 1000,
    time_per_output_token_seconds_sum: 2,
    time_per_output_token_seconds_count: 100,
  },
};
const burst = (timeMs: number) => (timeMs >= ago(8) && timeMs < ago(7) ? 20 : 4);
const missesEight = (timeMs: number, pod: number) => pod < 8 && timeMs > ago(30);

/** Six pods whose scrapes are spread over the interval, as Prometheus spreads them. */
const staggered = (seconds: number, scrape = {}) =>
  Array.from({ length: 6 }, (_, pod) =>
    scrapedEngine({
      fromMs: ago(20),
      toMs: NOW_MS,
      rps: 2,
      everyMs: seconds * SECOND_MS,
      offsetMs: Math.round(((pod + 0.5) * seconds * SECOND_MS) / 6),
      labels: { namespace: "inference", pod: podOf(pod) },
      ...scrape,
    }),
  ).flat();
const LAGS: [everySeconds: number, lagSeconds: number, newestMinutes: number[]][] = [
  [15, 0, [12, 12, 12]],
  [30, 0, [12, 12, 12]],
  [45, 0, [12, 12, 12]],
  [60, 0, [12, 12, 12]],
  [15, 15, [12, 12, NaN]],
  [30, 15, [12, 12, NaN]],
  [30, 25, [12, 12, NaN]],
  [60, 25, [12, 12, NaN]],
  [30, 80, [12, NaN, NaN]],
];

const OTHERS = {
  ...Object.fromEntries(
    LAGS.map(([every, lag]) => [`lag ${lag} of ${every}`, staggered(every, { toMs: NOW_MS - lag * SECOND_MS })]),
  ),
  growing: [
    ...staggered(30),
    ...pods((pod) => ({ namespace: "inference", pod: pod.replace("x2x", "z9z") }), {
      count: 6,
      rps: 0,
      everyMs: 30_000,
      fromMs: ago(0.75),
    }),
  ],
  ...Object.fromEntries(
    [15, 30, 60].map((seconds) => [
      `every ${seconds}`,
      direct({}, { rps: burst, everyMs: seconds * SECOND_MS, names: TOKENS }),
    ]),
  ),
  ...Object.fromEntries(
    Object.entries(VERSIONS).map(([version, names]) => [
      version,
      direct(
        {},
        {
          names: {
            ...TOKENS,
            ...Object.fromEntries(Object.entries(names).map(([name, each]) => [`vllm:${name}`, each])),
          },
        },
      ),
    ]),
  ),
  "every 120": direct({}, { everyMs: 120 * SECOND_MS }),
  ...Object.fromEntries(
    [15, 30, 60].map((seconds) => {
      const scrape = { everyMs: seconds * SECOND_MS, rps: 2 };
      const staying = direct({}, { ...scrape, rps: (timeMs) => (timeMs < ago(10) ? 2 : 4) });
      return [`shrinking ${seconds}`, [...staying, ...direct({}, { ...scrape, workload: "llama-old", toMs: ago(10) })]];
    }),
  ),
  late: direct({}, { everyMs: 15_000, toMs: NOW_MS - 35 * SECOND_MS }),
  lagging: direct({}, { offsetMs: 20_000, isMissed: (timeMs, pod) => pod > 0 && timeMs > ago(1) }),
  regions: [
    ...direct({ region: "eu" }),
    ...pods((pod) => ({ namespace: "inference", pod: pod.replace("x2x", "z9z"), region: "us" })),
  ],
  ray: direct({}, { names: { ray_vllm_request_success: 1, ray_vllm_generation_tokens: 100 } }),
  long: [...direct({}, { workload: LONG_NAME }), ...direct({}, { workload: `${LONG_NAME}-canary` })],
  partly: direct({}, { workload: "partly", count: 12, isMissed: missesEight }),
  anonymous: pods((_, host) => ({ host, instance: "10.9.9.9:8889" })),
  before: direct({}, { workload: "swapped", fromMs: NOW_MS - 9 * DAY_MS, toMs: NOW_MS - 8 * DAY_MS }),
  after: direct({}, { workload: "swapped" }),
};

describe.skipIf(!plane)("reading vLLM's series", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  beforeAll(async () => {
    const series = Object.entries({ ...SETUPS, ...OTHERS }).flatMap(([model_name, all]) =>
      all.map((each) => ({ ...each, labels: { ...each.labels, model_name } })),
    );
    const ready = scrapedEngine({
      ...SPAN,
      rps: 0,
      labels: { exported_namespace: "inference", deployment: "partly" },
    }).map((each) => ({
      ...each,
      name: "kube_deployment_status_replicas_ready",
      samples: each.samples.map(([timeMs]) => [timeMs, 12]),
    }));
    prometheus = await startPrometheus([...series, ...ready]);
  });
  afterAll(() => prometheus.stop());

  const connect = (url = prometheus.url) => connectPrometheus({ url, headers: {}, timeoutMs: 60_000 });
  async function read(demand, { name = "llama", ready = 3, tickMs = NOW_MS, url = prometheus.url } = {}) {
    const config = {
      ...defaultConfig(name),
      object: { kind: "HorizontalPodAutoscaler", namespace: "inference", name },
      demand: {
        kind: "model",
        labels: {},
        metricPrefix: "vllm:",
        ...(typeof demand === "string" ? { models: [demand] } : demand),
      },
      replica: { capacityRps: 4 },
    };
    const workload = {
      replicas: Array.from({ length: ready }, () => ({ createdMs: 0, readyMs: 0 })),
      podNames: Array.from({ length: ready }, (_, index) => podOf(index, name)),
      hasProbe: true,
      gpusPerReplica: 1,
    };
    const autoscaler = {
      ...DEFAULT_AUTOSCALER,
      live: { workload: { kind: "Deployment", namespace: "inference", name } },
    };
    const history = await prometheusSource(connect(url), async () => true).read({
      config,
      tickMs,
      autoscaler,
      workload,
    });
    return { ...history, ...history.measurements, findings: checkSeries(config, history, workload) };
  }
  const valuesOf = (column: Float64Array, count: number) => [...new Set(column.subarray(-count))];

  it.each(Object.keys(SETUPS))("counts 12 requests a second from 3 replicas when %s", async (model) => {
    const { error, notices, columns, minutes } = await read(model);
    expect([error, notices]).toEqual([undefined, []]);
    expect([valuesOf(columns.requests, 20), valuesOf(columns.replicas, 20)]).toEqual([[12], [3]]);
    expect(valuesOf(minutes.requests, 100).filter((rate) => rate !== 12 && !Number.isNaN(rate))).toEqual([]);
    expect(minutes.requests.subarray(-100).filter(Number.isNaN).length).toBeLessThan(3);
  });

  it("adds up series that differ in an unknown label, where nothing names their pods", async () => {
    expect((await read("anonymous")).columns.requests.at(-1)).toBe(12);
  });

  it("refuses the same Deployment's series from another region, until labels names one", async () => {
    expect((await read("regions")).error).toMatchObject({
      code: "several-series",
      message: expect.stringContaining("{ region: eu }"),
    });
    expect((await read({ models: ["regions"], labels: { region: ["eu"] } })).columns.requests.at(-1)).toBe(12);
  });

  it("raises no alarm when only the newest samples of some pods have not arrived", async () => {
    const { notices, minutes } = await read("lagging");
    expect([notices, ...minutes.requests.subarray(-2)]).toEqual([[], 12, NaN]);
  });

  it("leaves out the canary of a Deployment with a long name", async () => {
    expect((await read("long", { name: LONG_NAME })).columns.requests.at(-1)).toBe(12);
  });

  it("reads Ray's counters, which lack _total", async () => {
    const { columns } = await read({ models: ["ray"], metricPrefix: "ray_vllm_" });
    expect([columns.requests.at(-1), columns.generatedTokens.at(-1)]).toEqual([12, 1200]);
  });

  it.each([15, 30, 60])("keeps a burst within its minute when scraped every %d s", async (seconds) => {
    const { minutes } = await read(`every ${seconds}`, { tickMs: NOW_MS + 3 * MINUTE_MS });
    expect([...minutes.generatedTokens.subarray(-12)]).toEqual([1200, 6000, ...Array(10).fill(1200)]);
    expect([minutes.computedPromptTokens.at(-1), minutes.requests]).toEqual([12_000, undefined]);
  });

  it.each([15, 30, 60])("shows no false peak when pods stop, scraped every %d s", async (seconds) => {
    expect(valuesOf((await read(`shrinking ${seconds}`)).minutes.requests, 20)).toEqual([12]);
  });

  it("reads series that are scraped every two minutes", async () => {
    const { columns } = await read("every 120");
    expect([valuesOf(columns.requests, 20), valuesOf(columns.replicas, 20)]).toEqual([[12], [3]]);
  });

  it("does not read a minute whose last samples have not arrived as a dip", async () => {
    expect([...(await read("late")).minutes.requests.subarray(-2)]).toEqual([12, NaN]);
  });

  it.each(LAGS)(
    "with scrapes every %d s that arrive %d s late, reads the newest minutes as %o",
    async (every, lag, expected) => {
      const { notices, minutes } = await read(`lag ${lag} of ${every}`);
      expect([notices, ...minutes.requests.subarray(-3)]).toEqual([[], ...expected]);
    },
  );

  it("knows the newest minute when pods have just started", async () => {
    expect((await read("growing")).minutes.requests.at(-1)).toBe(12);
  });

  it.each([
    ["[90s]", [12, 60, 12]],
    ["[5m]", undefined],
  ])("gives a query over %s the minutes %j", async (window, expected) => {
    const query = `sum(rate(vllm:request_success_total{model_name="every 60"}${window}))`;
    const { minutes, columns } = await read({ kind: "query", query });
    expect(minutes && [...minutes.requests.subarray(-9, -6)]).toEqual(expected);
    expect(columns.requests.at(-1)).toBe(12);
  });

  it.each(Object.keys(VERSIONS))("reads cached tokens and inter-token latency from vLLM %s", async (version) => {
    const { columns, minutes } = await read(version);
    const found = [columns.cachedShare, columns.interTokenSeconds, minutes.computedPromptTokens];
    expect(found.map((column) => column.at(-1))).toEqual([0.25, 0.02, 9000]);
  });

  it.each([
    ["the pods that exist", { models: ["partly"], labels: { cluster: [""] } }, 12],
    ["kube-state-metrics", "partly", 0],
  ])("takes steps as unknown when %s show that 8 of 12 replicas were not scraped", async (_, demand, ready) => {
    const { columns, minutes, notices } = await read(demand, { name: "partly", ready });
    expect([...columns.requests.subarray(-7)]).toEqual([12, ...Array(6).fill(NaN)]);
    expect(valuesOf(minutes.requests, 30)).toEqual([NaN]);
    expect(notices).toEqual([{ code: "samples-disagree", message: expect.stringContaining("4 of 12") }]);
  });

  it("with no model named, counts whatever the workload's own pods served", async () => {
    const { columns, origins } = await read({ models: [], ownNamespaceOnly: true }, { name: "swapped" });
    expect([columns.requests.at(-1), columns.requests.at(-8.5 * 288), origins.history]).toEqual([12, 12, undefined]);
  });

  it("for a discovered target, counts only series that are labelled with its namespace", async () => {
    const discovered = (model: string) => read({ models: [model], ownNamespaceOnly: true });
    expect((await discovered("anonymous")).error.code).toBe("no-series");
    expect((await discovered("a collector in the same namespace relays them")).columns.requests.at(-1)).toBe(12);
    const { series } = await discovered("elsewhere");
    const served = [{ model: "elsewhere", metricPrefix: "vllm:", namespace: "secret" }];
    expect(suggestSeries(series, served).message).not.toContain("secret");
  });

  it("shows the doctor what it counted", async () => {
    const [{ message }] = (await read("two jobs scrape each pod")).findings;
    expect(message).toMatch(/Counted 12.* from 3 pods \(llama-.*namespace and pod.*every 30 s.*2 times/);
  });

  it("surveys a workload's earlier models, and the real place of relayed series", async () => {
    const served = await servedModels(connect(), NOW_MS);
    const swapped = served.filter(({ pod }) => pod === podOf(0, "swapped"));
    expect(swapped).toMatchObject([
      { model: "before", isRecent: false },
      { model: "after", isRecent: true },
    ]);
    expect(served).toContainEqual({
      model: "a collector relays the series",
      metricPrefix: "vllm:",
      namespace: "inference",
      pod: podOf(0),
      isRecent: true,
    });
  });

  /** The real server behind another backend's rules. `change` may edit the parameters, or return a refusal. */
  const backend = (change: (parameters: URLSearchParams) => string | undefined) =>
    serve(async (request, response) => {
      const url = new URL(request.url, prometheus.url);
      const form = new URLSearchParams(await text(request));
      const message = request.url.length > 8000 ? "too long" : change(form.size > 0 ? form : url.searchParams);
      response.writeHead(message ? 400 : 200, { "content-type": "application/json" });
      response.end(
        message
          ? JSON.stringify({ error: { code: 400, message } })
          : await (await fetch(url, { method: "POST", body: form })).text(),
      );
    });

  it("works within Google Managed Prometheus's limits, and quotes its errors", async () => {
    const url = await backend((parameters) => {
      const unknown = [...parameters.keys()].find((name) => !["query", "start", "end", "step"].includes(name));
      if (unknown) return `Unknown name "${unknown}"`;
      return /__name__\s*=~/.test(parameters.get("query")) ? "=~ is an unsupported matchtype for __name__" : undefined;
    });
    expect((await read("2026", { url })).columns.requests.at(-1)).toBe(12);
    expect(await servedModels(connect(url), NOW_MS)).toContainEqual(
      expect.objectContaining({ model: "ray", metricPrefix: "ray_vllm_" }),
    );
    expect((await read({ kind: "query", query: '{__name__=~"a.*"}' }, { url })).error).toMatchObject({
      code: "query-rejected",
      message: expect.stringContaining("unsupported matchtype"),
    });
  });

  it("asks only for times that Thanos's frontend leaves alone, in URLs that a proxy accepts", async () => {
    const url = await backend((parameters) => {
      const [start, end, step] = ["start", "end", "step"].map((name) => Number(parameters.get(name)));
      return start % step === 0 && end % step === 0 ? undefined : "not aligned";
    });
    const tickMs = NOW_MS + 150 * SECOND_MS;
    const { error, notices } = await read("the pods are both scraped and relayed", { url, tickMs });
    expect([error, notices]).toEqual([undefined, []]);
    expect(await servedModels(connect(url), tickMs)).not.toEqual([]);
  });
});
