import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { observe } from "../../src/tick/observe.ts";
import { plan } from "../../jobs/plan.ts";
import { sourceOf } from "../../src/sources/prometheus/carry-over.ts";
import { unpackHistory } from "../../src/store/history-format.ts";
import { storeName } from "../../src/store/history.ts";
import { knownPart } from "../../src/series.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { DAY_MS, HOUR_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { serve } from "../support/http.ts";
import { requestCounters } from "../support/traffic.ts";
import { codesOf, createWorkload, plane, RUN_RULES, STORE_RULE } from "./workload.ts";

const MONDAY_MS = Date.parse("2026-06-01T00:00:00Z");
const atHour = (hour: number) => MONDAY_MS + hour * HOUR_MS;
const target = { model: "llama", capacity: 4, coldStart: "10m" };

describe.skipIf(!plane)("stored history", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

  async function workload(setup = {}) {
    const llama = await createWorkload({ prometheusUrl: prometheus.url, target, ...setup });
    const name = storeName({ kind: "HorizontalPodAutoscaler", namespace: llama.namespace, name: "llama" });
    return {
      ...llama,
      stored: () => llama.get("configmap", name),
      tamper: (patch: object) => llama.kubectl("patch", "configmap", name, "--type=merge", "-p", JSON.stringify(patch)),
      async knownDays(nowMs: number, changes?: object, url?: string) {
        const { services, targets } = llama.connect(changes, url);
        const { rates, stepMs } = knownPart((await observe(services, targets[0]!, nowMs)).history.demand!);
        return Math.round((rates.length * stepMs) / HOUR_MS) / 24;
      },
    };
  }

  /** The real server, less the samples that `hides` picks. */
  async function filtered(hides: (timeMs: number) => boolean = () => false) {
    const passed = { samples: 0 };
    const url = await serve(async (request, response) => {
      const reply = await (await fetch(prometheus.url + request.url)).json();
      for (const series of reply.data.result) {
        series.values = series.values.filter(([seconds]) => !hides(seconds * 1000));
        passed.samples += series.values.length;
      }
      response.end(JSON.stringify(reply));
    });
    return { url, passed };
  }

  beforeAll(async () => {
    const traffic = (scale: number) =>
      generateTraffic({
        startMs: MONDAY_MS - 10 * DAY_MS,
        days: 12,
        shape: ({ hour }) => scale * (hour >= 9 && hour < 12 ? 30 : 2),
      });
    prometheus = await startPrometheus([
      ...requestCounters(traffic(1), { model_name: "llama" }),
      ...requestCounters(traffic(3), { model_name: "other" }),
      ...requestCounters(
        generateTraffic({ startMs: atHour(-48), days: 3, shape: (local) => (local.toMillis() > atHour(4) ? 40 : 2) }),
        { model_name: "surging" },
      ),
    ]);
  });
  afterAll(() => prometheus.stop());

  it("lets a warm tick read at least 20 times fewer samples than a first one, for the same floor", async () => {
    const [warm, cold, forWarm, forCold] = [await workload(), await workload(), await filtered(), await filtered()];
    await warm.tick(atHour(8));
    const [fromStore, fromScratch] = [
      await warm.tick(atHour(8.75), {}, forWarm.url),
      await cold.tick(atHour(8.75), {}, forCold.url),
    ];
    expect({ ...fromStore, seconds: 0 }).toEqual({ ...fromScratch, seconds: 0 });
    expect(fromStore.floor).toBeGreaterThanOrEqual(8);
    expect(forCold.passed.samples).toBeGreaterThan(20 * forWarm.passed.samples);
  });

  it("is written at most hourly, and only by a run", async () => {
    const llama = await workload();
    const { services, targets } = llama.connect();
    await plan(services, targets, atHour(0));
    await expect(llama.stored()).rejects.toThrow("not found");
    for (const hour of [0, 0.5, 1, 1.9]) await llama.tick(atHour(hour));
    expect((await llama.stored()).data).toEqual({ version: "2", savedAt: "2026-06-01T01:00:00Z" });
  });

  it("outlives Prometheus's retention, and a model being added for a swap", async () => {
    const llama = await workload();
    const { url } = await filtered((timeMs) => timeMs < MONDAY_MS - 2 * DAY_MS);
    await llama.tick(atHour(0));
    expect(await llama.knownDays(atHour(24), {}, url)).toBe(11);
    expect(await llama.knownDays(atHour(24), { model: ["llama", "next"] }, url)).toBe(11);
  });

  it("is not mixed with the samples of a changed query, and is found again when the change is undone", async () => {
    const llama = await workload();
    const { url } = await filtered((timeMs) => timeMs <= MONDAY_MS - 2 * DAY_MS);
    await llama.tick(atHour(0));
    expect(codesOf(await llama.tick(atHour(1), { model: "lama" }, url))).toEqual(["no-series"]);
    await llama.tick(atHour(2), { model: "other" }, url);
    expect(await llama.knownDays(atHour(24), { model: "other" }, url)).toBe(3);
    expect(await llama.knownDays(atHour(24), {}, url)).toBe(11);
  });

  it("is found again after the query was changed twice and then changed back", async () => {
    const llama = await workload();
    const { url } = await filtered((timeMs) => timeMs <= MONDAY_MS - 12 * HOUR_MS);
    await llama.tick(atHour(0));
    await llama.tick(atHour(1), { model: "other" }, url);
    await llama.tick(atHour(2), { model: "surging" }, url);
    await llama.tick(atHour(3), {}, url);
    expect(await llama.knownDays(atHour(24), {}, url)).toBe(11);
  });

  it("of version 1 is kept, and gains the minutes that Prometheus still has", async () => {
    const llama = await workload();
    const { services, targets } = llama.connect();
    const name = storeName(targets[0].object);
    const measurements = {
      startMs: atHour(-20 * 24),
      length: 20 * 288,
      columns: { requests: Array(20 * 288).fill(2.345) },
    };
    const binary = {
      "history.json.gz": gzipSync(JSON.stringify({ source: sourceOf(targets[0].demand), starts: [], measurements })),
    };
    await services.store.write(await services.store.read(name), {
      text: { version: "1", savedAt: "2026-06-01T00:00:00Z" },
      binary,
    });
    await llama.tick(atHour(0.25));
    const written = (await services.store.read(name)).binary;
    expect(Object.keys(written)).toEqual(["history.gz"]);
    const { measurements: kept, unreadUntilMs } = unpackHistory(written["history.gz"]);
    expect(kept.columns.requests.at(-15 * 288)).toBe(2.345);
    expect(kept.minutes.requests.at(-9 * 1440)).toBeGreaterThan(1);
    expect(unreadUntilMs).toBeUndefined();
  });

  it("gains the older weeks at a later tick, if they could not be read at first", async () => {
    const llama = await workload();
    const failsForOld = await serve(async (request, response) => {
      const isOld = Number(new URL(request.url, prometheus.url).searchParams.get("end")) * 1000 < atHour(-24);
      if (isOld) return void response.writeHead(403).end();
      response.end(await (await fetch(prometheus.url + request.url)).text());
    });
    expect(codesOf(await llama.tick(atHour(0), {}, failsForOld))).toContain("extras-not-read");
    expect(await llama.knownDays(atHour(0), {}, failsForOld)).toBe(8);
    expect(await llama.knownDays(atHour(0))).toBe(10);
  });

  it("picks up samples that came late", async () => {
    const llama = await workload();
    await llama.tick(atHour(3), {}, (await filtered((timeMs) => timeMs > atHour(1) && timeMs < atHour(2))).url);
    const { services, targets } = llama.connect();
    expect(knownPart((await observe(services, targets[0]!, atHour(3.5))).history.demand!).rates).not.toContain(NaN);
  });

  it("is set aside and rebuilt when damaged", async () => {
    const llama = await workload();
    await llama.tick(atHour(8));
    await llama.tamper({ binaryData: { "history.gz": btoa("damaged") } });
    expect(await llama.tick(atHour(8.75))).toMatchObject({ reason: "forecast", notices: [{ code: "store-damaged" }] });
    expect((await llama.stored()).binaryData["set-aside-1.gz"]).toBe(btoa("damaged"));
    expect(codesOf(await llama.tick(atHour(8.8)))).toEqual([]);
  });

  it("of a newer version is never overwritten", async () => {
    const llama = await workload();
    await llama.tick(atHour(0));
    await llama.tamper({ data: { version: "3" } });
    const before = await llama.stored();
    expect(await llama.tick(atHour(8.75))).toMatchObject({
      reason: "forecast",
      notices: [{ code: "store-unavailable" }],
    });
    expect(await llama.stored()).toEqual(before);
  });

  it("that cannot be written does not stop the floor", async () => {
    const llama = await workload({ rules: [...RUN_RULES, { ...STORE_RULE, verbs: ["get"] }] });
    expect(await llama.tick(atHour(8.75))).toMatchObject({
      status: "ok",
      reason: "forecast",
      notices: expect.arrayContaining([expect.objectContaining({ code: "store-unavailable" })]),
    });
  });

  it("is not overwritten by a run that read it before another wrote", async () => {
    const { services } = (await workload()).connect();
    for (const round of ["first", "second"]) {
      const [winner, loser] = [await services.store.read("race"), await services.store.read("race")];
      await services.store.write(winner, { text: { round }, binary: {} });
      await expect(services.store.write(loser, { text: { round: "lost" }, binary: {} })).rejects.toMatchObject({
        code: "conflict",
      });
    }
  });

  it("does not hide a surge that came after it was written, when Prometheus comes back empty", async () => {
    const llama = await workload({ target: { ...target, model: "surging" } });
    await llama.tick(atHour(4));
    const { floor } = await llama.tick(atHour(4.5));
    expect(floor).toBeGreaterThanOrEqual(10);
    expect(await llama.tick(atHour(4.6), {}, (await filtered(() => true)).url)).toMatchObject({
      floor,
      status: "degraded",
    });
  });

  it("does not cut a busy fleet's floor when Prometheus has been down for a day", async () => {
    const llama = await workload();
    const down = await serve((request) => request.socket.destroy());
    expect((await llama.tick(atHour(10))).applied).toBeGreaterThanOrEqual(8);
    for (const hour of [33.9, 34.1, 35]) {
      expect((await llama.tick(atHour(hour), {}, down)).applied).toBeGreaterThanOrEqual(8);
    }
  });

  it("still warms the fleet, and lets it down again, while Prometheus is down", async () => {
    const llama = await workload();
    const down = await serve((request) => request.socket.destroy());
    await llama.tick(atHour(0));
    const warmed = await llama.tick(atHour(8.75), {}, down);
    expect(warmed).toMatchObject({ status: "degraded", notices: [{ code: "prometheus-unavailable" }] });
    expect(warmed.floor).toBeGreaterThanOrEqual(8);
    expect((await llama.tick(atHour(15), {}, down)).floor).toBe(1);
  });
});
