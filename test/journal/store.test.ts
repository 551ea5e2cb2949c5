import { randomLcg } from "d3-random";
import fc from "fast-check";
import { expect, it } from "vitest";
import { earlierRun, setupOf } from "../../src/journal/earlier.ts";
import { figuresOf } from "../../src/journal/figures.ts";
import { withoutRepeatedMessages } from "../../src/journal/entries.ts";
import { addSums } from "../../src/journal/totals.ts";
import { figureSentences } from "../../src/report/figures.ts";
import { ENTRIES } from "../../src/store/journal-format.ts";
import { storeEntryName } from "../../src/autoscalers/kinds.ts";
import { readJournal } from "../../src/store/journal-read.ts";
import { failure } from "../../src/tick/each-target.ts";
import { recordGroup } from "../../src/tick/pool-record.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { dayAndTime } from "../../src/wording.ts";
import { memoryStore, observationOf, recordTick, steadyDemand } from "../support/journal.ts";
import { targetOf } from "../support/target.ts";

const START_MS = Date.parse("2027-03-01T00:00Z");
const target = { ...targetOf({ model: "llama", capacity: 4 }), intervalMs: HOUR_MS, gpusPerReplica: 2 };
const demand = steadyDemand(6, START_MS, 3 * 1440);
const everything = { withTotals: true, range: { fromMs: 0, toMs: START_MS + 1000 * DAY_MS } };
const read = (store) => readJournal({ store, object: target.object }, everything);
const total = async (store) => addSums(Object.values((await read(store)).days));
const tickAt = (store, hour: number, changes = {}, config = target) =>
  recordTick(store, config, START_MS + hour * HOUR_MS, { demand, ...changes });

it("loses and doubles nothing when runs overlap, or crash while they archive", async () => {
  const plans = fc.array(
    fc.record({ runs: fc.integer({ min: 1, max: 2 }), crashAfter: fc.integer({ min: 1, max: 5 }) }),
    {
      minLength: 30,
      maxLength: 30,
    },
  );
  const property = fc.asyncProperty(plans, async (ticks) => {
    let writesLeft = 0;
    const store = memoryStore(async () => {
      if (writesLeft-- <= 0) throw new Error("The pod was stopped.");
    });
    for (const [hour, { runs, crashAfter }] of ticks.entries()) {
      writesLeft = crashAfter;
      await Promise.all(Array.from({ length: runs }, () => tickAt(store, hour)));
    }
    expect((await read(store)).entries.map(({ timeMs }) => (timeMs - START_MS) / HOUR_MS)).toEqual([...ticks.keys()]);
    expect(await total(store)).toMatchObject({ minutes: 29 * 60, gpuHours: expect.closeTo(29 * 6) });
  });
  await fc.assert(property, { numRuns: 8, seed: 16 });
});

it("writes only the small part at most ticks", async () => {
  const written: string[] = [];
  const store = memoryStore(async (name) => void written.push(name.split(".")[1]!));
  const often = { ...target, intervalMs: 5 * MINUTE_MS };
  for (let tick = 0; tick < 288; tick++) await tickAt(store, tick / 12, {}, often);
  expect(written.filter((part) => part === "ticks").length).toBeLessThanOrEqual(6);
  expect(store.entries.get(storeEntryName("recent", target.object)).binary["journal.json.gz"].length).toBeLessThan(
    2048,
  );
});

it("keeps ticks for five weeks and totals for thirteen months, even after a tick with a wrong clock", async () => {
  const store = memoryStore();
  for (let day = 0; day < 420; day++) await tickAt(store, day * 24 + 12);
  await tickAt(store, 2000 * 24);
  const { entries, days } = await read(store);
  expect([entries.length, Object.keys(days).length]).toEqual([36, 400]);
});

it("fits five weeks of noisy one-minute ticks in a ConfigMap", () => {
  const random = randomLcg(0.3);
  const day = Array.from({ length: 1440 }, (_, minute) => {
    const level = 200 + 150 * Math.sin(minute / 229);
    const near = (share: number) => Number((level * share * (0.9 + 0.2 * random())).toPrecision(3));
    const [timeMs, expectedRps, upperRps] = [
      START_MS + minute * MINUTE_MS + 1000 * Math.floor(9 * random()),
      near(1),
      near(1.3),
    ];
    const floor = Math.ceil(upperRps / 20);
    const message = `Demand is expected to reach ${expectedRps} req/s by ${dayAndTime(timeMs, "UTC")}, and may reach ${upperRps} req/s. That needs ${floor} replicas.`;
    const claims = [
      { reason: "resting", replicas: 1 },
      { reason: "forecast", replicas: floor },
    ];
    const found = {
      previous: floor,
      running: floor,
      ready: floor,
      seenRps: near(1),
      capacityRps: 20,
      coldStartSeconds: 600,
    };
    return {
      timeMs,
      source: "tick",
      floor,
      applied: floor,
      reason: "forecast",
      message,
      claims,
      expectedRps,
      upperRps,
      ...found,
    };
  });
  const kept = withoutRepeatedMessages(day);
  expect(ENTRIES.unpack(ENTRIES.pack(kept))).toEqual(kept);
  expect(36 * ENTRIES.pack(kept).length).toBeLessThan(1000 * 1024);
});

it("counts the demand of a short Prometheus outage once it can be read, and gives up on a long one", async () => {
  const often = { ...target, intervalMs: 15 * MINUTE_MS };
  const measuredAfter = async (outageHours: number) => {
    const store = memoryStore();
    for (let hour = 1; hour <= 6; hour += 0.25) {
      const isDown = hour > 2 && hour <= 2 + outageHours;
      await tickAt(store, hour, isDown ? { demand: steadyDemand(6, START_MS, 120) } : {}, often);
    }
    const { minutes, measuredMinutes } = await total(store);
    return [minutes, measuredMinutes];
  };
  expect([await measuredAfter(1), await measuredAfter(2)]).toEqual([
    [300, 300],
    [300, 240],
  ]);
});

it("counts the GPU-hours of ticks that read the pods but could not set the floor", async () => {
  const store = memoryStore();
  const result = failure(target.name, new Error("The patch was refused"));
  for (const hour of [0, 1, 2]) await tickAt(store, hour, { result, minimum: 2 });
  expect(await total(store)).toMatchObject({
    minutes: 120,
    gpuHours: expect.closeTo(12),
    floorReplicaHours: expect.closeTo(4),
  });
});

it.each([
  ["may not change", { refusal: { code: "read-only", message: "No." } }],
  ["cannot scale, because a person stopped it", { blocked: { code: "scaled-to-zero", message: "No." } }],
])("claims no saving for an object that Forewarm %s", async (_, obstacle) => {
  const store = memoryStore();
  for (const hour of [1, 2]) await tickAt(store, hour, { minimum: 5, ...obstacle });
  expect(figuresOf([await total(store)])).toMatchObject({ gpuHours: expect.closeTo(6), simulated: null });
});

it("claims no saving against more GPUs than a pool has", async () => {
  const store = memoryStore();
  const targets = ["llama", "qwen"].map((name) => ({ ...target, name, object: { ...target.object, name } }));
  // Each has five replicas in a pool of ten, and demand for eight.
  const results = targets.map(({ name }) => ({
    name,
    floor: 5,
    notices: [],
    reason: "forecast",
    message: "",
    pool: { name: "h100", gpus: 20, takenGpus: 0, wantedReplicas: 8, grantedReplicas: 5, shortGpus: 12 },
  }));
  for (const nowMs of [13, 14].map((hour) => START_MS + hour * HOUR_MS)) {
    const observations = targets.map((each) =>
      observationOf(each, nowMs, { running: 5, demand: steadyDemand(32, START_MS, 1440) }),
    );
    await recordGroup({ store }, { targets }, observations, results, nowMs);
  }
  const journals = await Promise.all(targets.map(({ object }) => readJournal({ store, object }, everything)));
  expect(figuresOf(journals.flatMap(({ days }) => Object.values(days)))).toMatchObject({
    gpuHours: expect.closeTo(20),
    simulated: { savedGpuHours: expect.closeTo(0) },
  });
});

it("gives no GPUs of the earlier set-up to a member that a person has stopped", () => {
  const nowMs = START_MS + 13 * HOUR_MS;
  const members = [{ running: 8 }, { running: 0, blocked: { code: "scaled-to-zero" } }].map((seen, index) => {
    const observation = observationOf({ ...target, name: `model-${index}` }, nowMs, { demand, minimum: 8, ...seen });
    return { observation, setup: setupOf(observation) };
  });
  const minutes = earlierRun(members, 20)("model-0", { fromMs: nowMs - MINUTE_MS, toMs: nowMs });
  expect(minutes).toMatchObject([{ replicas: 8 }]);
});

it("says for how long demand was known, before it says that demand was never too high", async () => {
  const store = memoryStore();
  for (let hour = 0; hour <= 6; hour++) await tickAt(store, hour, { demand: steadyDemand(6, START_MS, 120) });
  expect(figureSentences(figuresOf([await total(store)]), [target]).join(" ")).toMatch(
    /never above the ready capacity\. Demand and capacity were known for only 2 of the 5 recorded hours\..*covers 2 of the 5/,
  );
});

it("gives late requests as a share of requests, and not of time", async () => {
  const store = memoryStore();
  // Three replicas serve 12 req/s. The last quarter of the hour has 18 req/s, and so half of the requests.
  const surge = steadyDemand(6, START_MS, 120);
  surge.rates.fill(18, 105);
  for (const hour of [1, 2]) await tickAt(store, hour, { demand: surge, minimum: 5 });
  expect(figuresOf([await total(store)])).toMatchObject({
    shortShare: 0.25,
    lateShare: 0.5,
    simulated: { earlierLateShare: 0 },
  });
});

it.each([
  ["2027-03-28", 23],
  ["2027-10-31", 25],
])("records the %s clock change as a day of %i hours", async (date, hours) => {
  const [store, berlin] = [memoryStore(), { ...target, timezone: "Europe/Berlin" }];
  for (let hour = -4; hour < 27; hour++) await recordTick(store, berlin, Date.parse(date) + hour * HOUR_MS);
  expect((await read(store)).days[date]).toMatchObject({ minutes: hours * 60, gpuHours: expect.closeTo(hours * 6) });
});

it("splits an interval at local midnight", async () => {
  const store = memoryStore();
  for (const hour of [18, 19]) await tickAt(store, hour, {}, { ...target, timezone: "Asia/Kolkata" });
  expect((await read(store)).days).toMatchObject({ "2027-03-01": { minutes: 30 }, "2027-03-02": { minutes: 30 } });
});

it("sets a damaged part aside, and continues from the totals", async () => {
  const store = memoryStore();
  for (let hour = 0; hour < 12; hour++) await tickAt(store, hour, { minimum: 5 });
  const name = storeEntryName("recent", target.object);
  store.entries.get(name).binary = { "journal.json.gz": Buffer.from("damaged") };
  expect((await read(store)).notices).toMatchObject([{ code: "store-damaged" }]);
  const { minutes } = await total(store);
  for (const hour of [12, 13]) await tickAt(store, hour);
  expect(await read(store)).toMatchObject({
    earlier: { minimum: 5 },
    days: { "2027-03-01": { minutes: minutes + 60 } },
  });
  expect(String(store.entries.get(name).binary["set-aside.json.gz"])).toBe("damaged");
});

it("leaves alone what a newer release wrote", async () => {
  const store = memoryStore();
  const newer = { text: { version: "2" }, binary: {}, resourceVersion: "1" };
  store.entries.set(storeEntryName("recent", target.object), newer);
  expect(await tickAt(store, 0)).toMatchObject({ status: "ok", floor: 3, notices: [{ code: "journal-unavailable" }] });
  expect([...store.entries.values()]).toEqual([newer]);
});
