import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, it } from "vitest";
import { readHistoryColumns, readHistoryFile } from "../../src/sources/file/file.ts";
import { isoTime, MINUTE_MS } from "../../src/time.ts";
import { scratchFile } from "../support/cli.ts";

const START_MS = Date.parse("2027-02-15T09:00:00Z");
const at = (minutes: number) => isoTime(START_MS + Math.round(minutes * MINUTE_MS));
const times = (count: number, row) => Array.from({ length: count }, (_, index) => row(index)).flat();
const save = (header: string, lines: string[]) => scratchFile("history.csv", [header, ...lines].join("\n"));
const read = (file: string, hints = {}) => readHistoryFile(file, { timezone: "UTC", ...hints });
const rates = (file: string, hints = {}) => [...read(file, hints).series.rates];

describe("the unit of a history file", () => {
  const column = (name: string, cells: (string | number)[]) =>
    save(
      `time,${name}`,
      cells.map((cell, row) => `${at(5 * row)},${cell}`),
    );

  it.each(["value", "num_model_requests", "Sum", "Invocations", "chat", ""])(
    "is asked for whole numbers named %j",
    (name) => {
      const file = column(name, [600, 900, 300]);
      expect(() => read(file)).toThrow(/whole numbers and no unit.*--values/);
      expect(rates(file, { values: "per-step" })).toEqual([2, 3, 1]);
    },
  );

  it.each([
    ["whole numbers with a prefix", ["1.1K", "2.3K", "1.1K"]],
    ["whole numbers with one interpolated value", times(20, (row) => (row === 7 ? 4.5 : 4 + (row % 2)))],
    ["a unit that only later cells state", ["", "630.5 req/m", "660 req/m"]],
  ])("is asked for %s", (_, cells) => {
    expect(() => read(column("chat", cells))).toThrow("--values");
  });

  it.each([
    ["requests_per_second", "6"],
    ["Total RPS", "6"],
    ["sum(rate(vllm:request_success_total[5m]))", "6"],
    ["chat", "6 req/s"],
  ])("is stated by %s with %s", (name, cell) => {
    expect(rates(column(name, [cell, cell]))).toEqual([6, 6]);
  });

  it("is not put off by a counter as large as an epoch time", () => {
    const file = save(
      "time,pod,served",
      times(4, (row) => ["a", "b"].map((pod, n) => `${at(row)},${pod},${1.7e9 + n + row * 60}`)),
    );
    expect(rates(file, { values: "counter", sum: true })).toEqual([2, 2, 2]);
  });
});

describe("counts for each step", () => {
  it("cover the file's step, also for a key that seldom has a row", () => {
    const file = save(
      "time,key,count",
      times(21, (row) => [`${at(row)},web,180`, ...(row % 10 ? [] : [`${at(row)},batch,600`])]),
    );
    expect(rates(file, { values: "per-step", sum: true })).toEqual(times(21, (row) => (row % 10 ? 3 : 13)));
    expect(Math.max(...rates(file, { values: "per-step", column: "batch", gaps: "zero" }))).toBe(10);
  });

  it("that are finer than a minute take absent rows as zero if told to", () => {
    const file = save(
      "time,count",
      times(6, (row) => [`${at(row + 1 / 6)},30`, `${at(row + 2 / 6)},30`]),
    );
    expect(rates(file, { values: "per-step", gaps: "zero" })).toEqual(times(6, () => 1));
    expect(rates(file, { values: "per-minute", gaps: "zero" })).toEqual(times(6, () => 1 / 6));
  });

  it("are refused where the step changes, unless absent rows mean zero", () => {
    const file = save("time,count", [
      ...times(30, (row) => `${at(10 * row)},60`),
      ...times(9, (row) => `${at(300 + row)},60`),
    ]);
    expect(() => read(file, { values: "per-step" })).toThrow("unevenly spaced");
    expect(rates(file, { values: "per-step", gaps: "zero" }).slice(0, 3)).toEqual([1, 0, 0]);
  });

  it("keep their total when rows of zero are left out", () => {
    const counts = fc.array(fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 500 })), { maxLength: 15 });
    const property = fc.property(counts, fc.constantFrom(10, 30, 60, 300), (middle, seconds) => {
      const all = [7, 7, ...middle, 7];
      const lines = all.flatMap((count, row) => (count ? [`${at(((row + 1) * seconds) / 60)},${count}`] : []));
      const { series } = read(save("time,count", lines), { values: "per-step", gaps: "zero" });
      expect(series.stepMs).toBe(Math.max(60, seconds) * 1000);
      expect((series.rates.reduce((a, b) => a + b) * series.stepMs) / 1000).toBeCloseTo(all.reduce((a, b) => a + b));
    });
    fc.assert(property, { seed: 5, numRuns: 100 });
  });
});

describe("--sum", () => {
  const [a, b] = [(row) => 3.13 + (row % 7) * 1.37, (row) => 0.71 + (row % 5) * 2.03];
  const summed = (header: string, cells) => {
    const lines = times(40, (row) => `${at(row)},${cells(row)}`);
    return rates(save(`time,${header}`, lines), { sum: true, values: "rate" });
  };
  const near = (value) => times(40, (row) => expect.closeTo(value(row), 0));

  it.each([
    ["exact", String],
    ["rounded to one decimal", (value) => value.toFixed(1)],
    ["rounded to three digits", (value) => value.toPrecision(3)],
  ])("leaves out a column of totals under any name, with values that are %s", (_, write) => {
    const cells = (row) => [a(row) + b(row), a(row), b(row)].map(write);
    expect(summed("Gesamt,a,b", cells)).toEqual(near((row) => a(row) + b(row)));
  });

  it("leaves out the totals of a long table, where a pod is sometimes absent", () => {
    const lines = times(9, (row) =>
      [`a,2.5`, ...(row % 2 ? ["b,1.5", "合計,4"] : ["合計,2.5"])].map((rest) => `${at(row)},${rest}`),
    );
    expect(rates(save("time,pod,rps", lines), { sum: true })).toEqual(times(9, (row) => (row % 2 ? 4 : 2.5)));
  });

  it.each([
    ["two equal pods and an idle one", (row) => [a(row), a(row), 0]],
    [
      "a pod that gets about half of the traffic",
      (row) => [a(row) + b(row) + (row % 2 ? 0.11 : -0.11), a(row), b(row)],
    ],
    ["a pod that two others replace", (row) => (row < 20 ? [8.5, 0, 0] : [0, 4.25, 4.25])],
  ])("keeps %s", (_, cells) => {
    expect(summed("a,b,c", cells)).toEqual(near((row) => cells(row).reduce((x, y) => x + y)));
  });
});

describe("a log with a row for each request", () => {
  // Generated: 30, 90 and 60 unevenly spaced requests in three minutes, then the start of a fourth.
  const arrivals = [30, 90, 60, 2].flatMap((count, minute) =>
    times(
      count,
      (n) => START_MS + minute * MINUTE_MS + Math.floor(((n + (n % 3) / 4) * MINUTE_MS) / Math.max(count, 30)),
    ),
  );
  const format = (ms: number, pattern: string) =>
    DateTime.fromMillis(ms, { zone: "utc", locale: "en-US" }).toFormat(pattern);
  const log = { values: "request-log" };

  it.each([
    ["TIMESTAMP,ContextTokens,GeneratedTokens", (ms, n) => `${format(ms, "yyyy-MM-dd HH:mm:ss.SSS")}0000,${400 + n},9`],
    ["TIMESTAMP,ContextTokens", (ms, n) => `${format(ms, "yyyy-MM-dd HH:mm:ss.SSS")}930+00:00,${n % 7}`],
    ["Timestamp,Model,Request tokens,Log Type", (ms, n) => `${Math.floor(ms / 1000)},small,${n % 7},API log`],
    ["time,cost", (ms, n) => `${isoTime(ms)},0.0${1 + (n % 7)}`],
    ["id,time,prompt", (ms, n) => `r${n},${isoTime(ms)},"Hello,\nworld"`],
    ["time", (ms) => isoTime(ms)],
    [
      "",
      (ms) => `10.0.0.1 - - [${format(ms, "dd/LLL/yyyy:HH:mm:ss")} +0000] "POST /v1/chat HTTP/1.1" 200 5 "-" "a, b"`,
    ],
    ["", (ms) => `[${isoTime(ms)}] "POST /v1/completions HTTP/2" 200 - 154 0`],
    ["", (ms) => JSON.stringify({ status: 200, start_time: isoTime(ms), model: "small" })],
    ["", (ms) => JSON.stringify({ level: "info", ts: ms / 1000 })],
  ])("number %# is counted once the user confirms it", (header, row) => {
    const file = save(header, arrivals.map(row));
    expect(() => read(file)).toThrow("--values request-log");
    expect(read(file, log).series).toEqual({
      startMs: START_MS,
      stepMs: MINUTE_MS,
      rates: Float64Array.of(0.5, 1.5, 1),
    });
  });

  it("asks which model to count", () => {
    const file = save("time,model", arrivals.map((ms, n) => `${isoTime(ms)},${n % 2 ? "big" : "big-v2"}`).toReversed());
    expect(() => read(file, log)).toThrow("--column NAME");
    expect(rates(file, { ...log, column: "big" })).toEqual([0.25, 0.75, 0.5]);
    expect(rates(file, { ...log, sum: true })).toEqual([0.5, 1.5, 1]);
  });

  it("counts a minute with no rows as zero, and says so", () => {
    const file = save("time", arrivals.toSpliced(30, 90).map(isoTime));
    expect(read(file, log).notices).toMatchObject([{ message: expect.stringContaining("--gaps unknown") }]);
    expect(rates(file, log)).toEqual([0.5, 0, 1]);
    expect(rates(file, { ...log, gaps: "unknown" })).toEqual([0.5, NaN, 1]);
  });

  it("keeps the hour that autumn repeats apart from the hour before", () => {
    const timezone = "Europe/Berlin";
    const local = (n) => DateTime.fromMillis(Date.parse("2026-10-24T23:30Z") + n * 20_000, { zone: timezone });
    const file = save(
      "time",
      times(541, (n) => local(n).toFormat("yyyy-MM-dd HH:mm:ss")),
    );
    expect(rates(file, { ...log, timezone })).toEqual(times(180, () => 0.05));
  });

  it.each([
    [save("Timestamp,Model,Request tokens", ["5,small,472", "45,small,1087"]), "add that start in epoch seconds"],
    [
      save(
        "time,count",
        times(9, (row) => `${at(5 * row)},70`),
      ),
      "--values per-step",
    ],
  ])("number %# is refused with the next step", (file, message) => {
    expect(() => read(file, log)).toThrow(message);
  });
});

describe("a file with a column for each target", () => {
  const lines = [`${at(1)},1.5,,,x`, `${at(2)},2,4,,1`, `${at(3)},,5.5,,oops`];
  const columns = (names: string[], header = "timestamp,chat-tokens,gpu,idle,other") =>
    readHistoryColumns(save(header, lines), names, { timezone: "UTC" });

  it("gives the names that have a column, on one grid, with empty cells unknown", () => {
    const grid = { startMs: START_MS, stepMs: MINUTE_MS };
    expect([...columns(["chat-tokens", "gpu", "idle", "chat"])].map(([name, { series }]) => [name, series])).toEqual([
      ["chat-tokens", { ...grid, rates: Float64Array.of(1.5, 2, NaN) }],
      ["gpu", { ...grid, rates: Float64Array.of(NaN, 4, 5.5) }],
      ["idle", { ...grid, rates: Float64Array.of(NaN, NaN, NaN) }],
    ]);
    expect(columns(["absent"]).size).toBe(0);
  });

  it("refuses a bad cell or a repeated name in a target's column", () => {
    expect(() => columns(["other"])).toThrow('line 2: "x" is not a rate');
    expect(() => columns(["a"], "timestamp,a,a,b,c")).toThrow("two columns are named a");
  });
});
