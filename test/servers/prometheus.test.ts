import { createReadStream, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { prometheusSource } from "../../src/sources/prometheus/source.ts";
import { parseConfig } from "../../src/config/load.ts";
import { TargetError } from "../../src/errors.ts";
import { DEFAULT_AUTOSCALER } from "../../src/floor/autoscaler.ts";
import { HISTORY_WINDOW_MS } from "../../src/forecast/contract.ts";
import { connectPrometheus } from "../../src/sources/prometheus/client.ts";
import { indexAt } from "../../src/series.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { makeCertificate } from "../stack/server.ts";
import { scratch, scratchFile } from "../support/cli.ts";
import { serve } from "../support/http.ts";
import { requestCounters, samplesOf } from "../support/traffic.ts";
import { plane } from "./workload.ts";

const NOW_MS = Date.parse("2026-06-01T12:00:00Z");
const AWKWARD = 'a.b"} or vector(9) #\\(|';
const steady = (rate: number, daysAgo: number, days = daysAgo) =>
  generateTraffic({ startMs: NOW_MS - daysAgo * DAY_MS, days, shape: () => rate, noise: 0 });
const byDay = (day: number, night: number) =>
  generateTraffic({ startMs: NOW_MS - 2 * DAY_MS, days: 2, shape: ({ hour }) => (hour >= 6 ? day : night), noise: 0 });

/** Two hours of one engine that finishes a request a second. */
function engine(model: string, labels: object, isMissed = (_minutesAgo: number) => false) {
  const scrapes = Array.from({ length: 120 }, (_, minute) => 119 - minute).filter(
    (minutesAgo) => !isMissed(minutesAgo),
  );
  return Object.entries({ request_success_total: 60, num_requests_running: 0 }).map(([name, perMinute]) => ({
    name: `vllm:${name}`,
    labels: { model_name: model, ...labels },
    samples: scrapes.map((minutesAgo) => [NOW_MS - minutesAgo * MINUTE_MS, (1000 - minutesAgo) * perMinute]),
  }));
}

describe.skipIf(!plane)("history from Prometheus", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

  async function read(target: object, settings: object = {}, autoscaler?: object) {
    const written = {
      prometheus: { url: prometheus.url, ...settings },
      targets: [{ hpa: "inference/llama", capacity: 4, ...target }],
    };
    const config = parseConfig(JSON.stringify(written), "forewarm.yaml");
    const source = prometheusSource(connectPrometheus(config.prometheus!), async () => false);
    const { demand, notices, error, measurements } = await source.read({
      config: config.targets[0]!,
      tickMs: NOW_MS,
      autoscaler: { ...DEFAULT_AUTOSCALER, ...autoscaler, live: autoscaler && { workload: autoscaler.workload } },
      workload: await autoscaler?.readWorkload(),
    });
    if (error) throw new TargetError(error.code, error.message);
    return { series: demand!, notices, measurements };
  }
  const rateAt = ({ series }, hoursAgo: number) => series.rates[indexAt(series, NOW_MS - hoursAgo * HOUR_MS)];

  /** A proxy in front of the real server. `change` may change its reply, or answer alone by returning nothing. */
  const proxy = (change, certificate?) =>
    serve(async (request, response) => {
      const reply = await (await fetch(prometheus.url + request.url)).json();
      const changed = change({ request, response, reply });
      if (changed) response.setHeader("content-type", "application/json").end(JSON.stringify(changed));
    }, certificate);

  beforeAll(async () => {
    const replicas = { namespace: "inference", deployment: "llama" };
    const series = [
      ...requestCounters(steady(6, 65, 63), { model_name: "old", namespace: "inference" }),
      ...requestCounters(steady(9, 2), { model_name: "new", namespace: "inference" }),
      ...requestCounters(steady(3, 2), { model_name: "new", namespace: "staging" }),
      ...requestCounters(steady(3, 1), { model_name: "staged", namespace: "staging" }),
      ...requestCounters(steady(2, 1), { model_name: "global", cluster: "eu" }),
      ...requestCounters(steady(3, 1), { model_name: "global", cluster: "us" }),
      ...requestCounters(steady(12, 1), { model_name: AWKWARD }),
      ...requestCounters(steady(15, 1), { model_name: "new" }).map((each) => ({
        ...each,
        name: "ray_vllm_request_success_total",
      })),
      ...requestCounters(byDay(6, NaN), { model_name: "sleepy" }),
      { name: "kube_deployment_spec_replicas", labels: replicas, samples: samplesOf(byDay(1, 0)) },
      ...Object.entries({ gpu_cache_usage_perc: 0.5, num_requests_waiting: 9, num_requests_waiting_by_reason: 2 }).map(
        ([name, value]) => ({
          name: `vllm:${name}`,
          labels: { model_name: "sleepy", reason: "capacity" },
          samples: samplesOf(steady(value, 1)),
        }),
      ),
      ...["0", "0-1", "1", "1-1"].flatMap((pod) =>
        ["8000", "8001"].flatMap((port) => engine("wide", { pod: `llama-${pod}`, instance: `${pod}:${port}` })),
      ),
      ...engine("interrupted", {}, (minutesAgo) => minutesAgo < 3 || (minutesAgo >= 57 && minutesAgo < 70)),
      ...engine("waking", { cluster: "eu" }, (minutesAgo) => minutesAgo < 90),
      ...["eu", "us"].map((cluster) => ({
        name: "kube_deployment_spec_replicas",
        labels: { ...replicas, deployment: "waking", cluster },
        samples: samplesOf(steady(1, 1)).map(([timeMs]) => [
          timeMs,
          Number(cluster === "us" || timeMs > NOW_MS - 30 * MINUTE_MS),
        ]),
      })),
      { name: "up", labels: { job: "prometheus" }, samples: samplesOf(steady(1, 1)) },
      { name: "up", labels: { namespace: "inference", pod: "broken-5d9f8c-abcde" }, samples: samplesOf(steady(0, 1)) },
    ];
    prometheus = await startPrometheus(series, ["--web.route-prefix=/metrics/prom"]);
  });
  afterAll(() => prometheus.stop());

  it("reads the whole window, past the 11,000-point limit, across a model swap and pod restarts", async () => {
    const { series } = await read({ model: ["old", "new"], labels: { namespace: "inference" } });
    expect(series).toMatchObject({ startMs: NOW_MS - HISTORY_WINDOW_MS, stepMs: MINUTE_MS });
    expect(series.rates).toHaveLength(HISTORY_WINDOW_MS / MINUTE_MS);
    // The new model's counter has no rate until its second scrape.
    const known = series.rates.filter((rate) => !Number.isNaN(rate));
    expect(series.rates.length - known.length).toBe(1);
    expect(known.filter((rate) => rate <= 5 || rate >= 11)).toHaveLength(0);
    expect(rateAt({ series }, 55 * 24)).toBeCloseTo(6, 1);
    expect(rateAt({ series }, 0)).toBeCloseTo(9, 1);
  });

  it.each([
    [{ model: "new" }, 9],
    [{ model: "global", labels: { cluster: "eu" } }, 2],
    [{ model: "global", labels: { cluster: ["eu", "us"] } }, 5],
    [{ model: "new", labels: { namespace: ["staging", "other"] } }, 3],
    [{ model: "new", metricPrefix: "ray_vllm_" }, 15],
    [{ model: AWKWARD }, 12],
    [{ model: [AWKWARD, "n.w"] }, 12],
    [{ query: "vector(0)" }, 0],
  ])("reads %j as %d req/s", async (target, rate) => {
    expect(rateAt(await read(target), 0)).toBeCloseTo(rate, 1);
  });

  it.each([
    [{ model: "absent" }, "no-series", 'model_name="absent"'],
    [{ model: "staged" }, "no-series", "in the namespace inference"],
    [{ model: "global" }, "several-series", "labels: { cluster: eu }"],
    [{ query: "up" }, "several-series", "sum()"],
    [{ query: "sum(up" }, "query-rejected", "unclosed left parenthesis"],
  ])("does not read %j as zero traffic", async (target, code, words) => {
    await expect(read(target)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  });

  it.each(["0 / 0", "1 / 0", "-1 / 0", "-3"])("takes %s as unknown, and says so", async (value) => {
    const history = await read({ query: `(vector(${value}) and on() hour() == 11) or vector(5)` });
    expect([rateAt(history, 0.5), rateAt(history, 0)]).toEqual([NaN, 5]);
    expect(history.notices).toMatchObject([{ code: "bad-samples" }]);
  });

  it.each([
    ["kube-state-metrics saw no replicas", "llama", 1, [0, 0]],
    ["it may rest at zero and Prometheus saw none of its pods", "unlisted", 0, [0, NaN]],
    ["it never rests at zero", "unlisted", 1, [NaN, NaN]],
    ["its pods were there but could not be scraped", "broken", 0, [NaN, NaN]],
  ])("separates idle from missing when %s", async (_, name, value, nights) => {
    const history = await read(
      { model: "sleepy" },
      {},
      {
        ...DEFAULT_AUTOSCALER,
        value,
        workload: { kind: "Deployment", namespace: "inference", name },
        readWorkload: async () => undefined,
      },
    );
    expect([rateAt(history, 9), rateAt(history, 33)]).toEqual(nights);
  });

  it.each([{ warnings: ["store 10 is unreachable"] }, { isPartial: true }])(
    "refuses the partial reply %j",
    async (mark) => {
      const url = await proxy(({ reply }) => ({ ...reply, ...mark }));
      await expect(read({ model: "new" }, { url })).rejects.toMatchObject({ code: "partial-response" });
    },
  );

  it("ignores a remark on the query, and retries a 503", async () => {
    let count = 0;
    const url = await proxy(({ response, reply }) =>
      count++ === 0
        ? void response.writeHead(503).end()
        : { ...reply, warnings: ["PromQL info: might not be a counter"] },
    );
    expect(rateAt(await read({ model: "new" }, { url }), 0)).toBeCloseTo(9, 1);
  });

  it.each([
    ["hangs", () => {}, "no answer in 1 s"],
    ["is a login page", (response) => response.end("<html>"), "login page"],
    ["never ends its reply", (response) => createReadStream("/dev/zero").pipe(response), "over 32 MB"],
    ["redirects", (response) => response.writeHead(302, { location: "/login" }).end(), "redirect"],
    ["is at another path", (response) => response.writeHead(404).end(), "base URL"],
  ])("gives up, with the cause, on a server that %s", async (_, answer, words) => {
    const url = await serve((_request, response) => answer(response));
    await expect(read({ model: "new" }, { url, timeout: words.includes("1 s") ? "1s" : "20s" })).rejects.toThrow(words);
  });

  it("stops waiting for a server that answers nobody, so that later targets are not starved", async () => {
    let requests = 0;
    const silent = connectPrometheus({ url: await serve(() => requests++), headers: {}, timeoutMs: 300 });
    const ask = () =>
      expect(silent.range("up", { firstMs: NOW_MS, lastMs: NOW_MS, stepMs: MINUTE_MS })).rejects.toThrow("no answer");
    await Promise.all([ask(), ask(), ask(), ask()]);
    const asked = requests;
    await ask();
    expect(requests).toBe(asked);
  });

  it("goes on asking a server that is slow for some queries only", async () => {
    const url = await serve((request, response) => {
      if (!request.url.includes("slow")) response.end(JSON.stringify({ data: { result: [] } }));
    });
    const server = connectPrometheus({ url, headers: {}, timeoutMs: 1000 });
    const ask = (query: string) => server.range(query, { firstMs: NOW_MS, lastMs: NOW_MS, stepMs: MINUTE_MS });
    await Promise.all(Array.from({ length: 6 }, () => expect(ask("slow")).rejects.toThrow("no answer")));
    expect(await ask("up")).toEqual([]);
  });

  it("reads the KV cache under its old name, and counts only requests that wait for room", async () => {
    const { columns } = (await read({ model: "sleepy", capacity: undefined })).measurements;
    expect([columns.kvCacheUse.at(-1), columns.meanWaiting.at(-1)]).toEqual([0.5, 2]);
  });

  it.each([
    ["StatefulSet", 4],
    ["LeaderWorkerSet", 2],
  ])("counts each replica of a %s once, however many ports and pods it has", async (kind, replicas) => {
    const autoscaler = {
      ...DEFAULT_AUTOSCALER,
      workload: { kind, namespace: "inference", name: "llama" },
      readWorkload: async () => undefined,
    };
    expect((await read({ model: "wide" }, {}, autoscaler)).measurements.columns.replicas.at(-1)).toBe(replicas);
  });

  it("takes a step that was scraped only in part as unknown, not as a dip", async () => {
    const history = await read({ model: "interrupted" });
    expect([12, 11, 2, 1].map((fromEnd) => history.measurements.columns.requests.at(-fromEnd))).toEqual([
      NaN,
      1,
      1,
      NaN,
    ]);
    expect([58, 55, 3, 0].map((minutesAgo) => rateAt(history, minutesAgo / 60))).toEqual([NaN, 1, 1, NaN]);
  });

  it("does not take absent series for idleness while a pod is serving", async () => {
    const workload = { kind: "Deployment", namespace: "inference", name: "unlisted" };
    const readWorkload = async () => ({ replicas: [{ createdMs: 0, readyMs: NOW_MS - 10 * HOUR_MS }] });
    const history = await read({ model: "sleepy" }, {}, { ...DEFAULT_AUTOSCALER, value: 0, workload, readWorkload });
    expect([rateAt(history, 11), rateAt(history, 9)]).toEqual([0, NaN]);
  });

  it("takes the time that the first pod needs to load, after a wake from zero, as idle", async () => {
    const workload = { kind: "Deployment", namespace: "inference", name: "waking" };
    const readWorkload = async () => ({ replicas: [{ createdMs: NOW_MS - 29 * MINUTE_MS }] });
    const autoscaler = { ...DEFAULT_AUTOSCALER, value: 0, workload, readWorkload };
    const history = await read({ model: "waking", labels: { cluster: "eu" } }, {}, autoscaler);
    expect([rateAt(history, 1), rateAt(history, 0)]).toEqual([0, 0]);
  });

  it("sends headers and a rotated token over TLS with a custom CA", async () => {
    const certificate = await makeCertificate(scratch);
    const seen = new Set();
    const url = await proxy(
      ({ request, reply }) => seen.add(`${request.headers["x-scope-orgid"]} ${request.headers.authorization}`) && reply,
      certificate,
    );
    const settings = { url, headers: { "X-Scope-OrgID": "team" }, bearerTokenFile: scratchFile("token", "first\n") };
    await expect(read({ model: "new" }, settings)).rejects.toThrow("caFile");
    await read({ model: "new" }, { ...settings, caFile: certificate.certificateFile });
    writeFileSync(settings.bearerTokenFile, "second");
    await read({ model: "new" }, { ...settings, caFile: certificate.certificateFile });
    expect([...seen]).toEqual(["team Bearer first", "team Bearer second"]);
  });

  it("sends basic auth, and keeps a refused secret out of the error", async () => {
    const accepted = `Basic ${btoa("42:hunter2")}`;
    const url = await proxy(({ request: { headers }, response, reply }) =>
      headers.authorization === accepted ? reply : void response.writeHead(401).end(headers.authorization),
    );
    const basicAuth = { username: 42, passwordFile: scratchFile("password", "hunter2\n") };
    expect(rateAt(await read({ model: "new" }, { url, basicAuth }), 0)).toBeCloseTo(9, 1);
    const pasted = await read({ model: "new" }, { url, bearerTokenFile: "pasted-token" }).catch(String);
    expect(pasted).toMatch(/^(?!.*pasted-token).*prometheus.bearerTokenFile/s);
    for (const token of ["hunter2", "hunter2\nhunter2", "hunter2 ☃"]) {
      const failure = await read({ model: "new" }, { url, bearerTokenFile: scratchFile("token", token) }).catch(String);
      expect(failure).toMatch(/^(?!.*hunter2).*Prometheus at/s);
    }
  });
});
