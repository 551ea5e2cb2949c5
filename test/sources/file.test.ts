import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, it } from "vitest";
import { readHistoryFile } from "../../src/sources/file/file.ts";
import { isoTime, MINUTE_MS } from "../../src/time.ts";
import { scratchFile } from "../support/cli.ts";

const timezone = "Europe/Berlin";
const STEP_MS = 30 * MINUTE_MS;
// Two days that include the hour which Berlin repeats in autumn.
const START_MS = Date.parse("2026-10-24T00:00:00Z");
const RATES = Array.from({ length: 96 }, (_, index) => [1230, 0.5, 12.5, 0, 250][index % 5]!);
const CLEAN = { startMs: START_MS, stepMs: STEP_MS, rates: Float64Array.from(RATES) };
const SAMPLES = RATES.map((rate, index) => [START_MS + (index + 1) * STEP_MS, rate] as const);

const local = (format: string) => (timeMs: number) =>
  DateTime.fromMillis(timeMs, { zone: timezone, locale: "en-US" }).toFormat(format);
const rows = (
  time: (timeMs: number) => unknown = isoTime,
  value: (rate: number) => unknown = String,
  delimiter = ",",
) => SAMPLES.map(([timeMs, rate]) => [time(timeMs), value(rate)].join(delimiter));
const csv = (lines = rows(), header = "timestamp,rate") => [header, ...lines].join("\n");
const parseHistory = (text: string, hints) => readHistoryFile(scratchFile("history.csv", text), hints);
const read = (text: string, hints = {}) => parseHistory(text, { timezone, ...hints }).series;
const grafana = (rate: number) => (rate >= 1000 ? `${rate / 1000}K req/s` : `${rate} req/s`);
const matrix = (metric = {}, share = 1) => ({
  metric,
  values: SAMPLES.map(([timeMs, rate]) => [timeMs / 1000, String(rate * share)]),
});
const reply = (...result: object[]) => JSON.stringify({ status: "success", data: { resultType: "matrix", result } });

describe("a history file", () => {
  it.each(
    Object.entries({
      "with no header": rows().join("\n"),
      "with a title, empty rows and a total": `Traffic, all regions\nExported,2026-10-27 10:00\n\n${csv(rows().flatMap((row) => [row, ","]))}\nTotal,9\n`,
      "with semicolons and decimal commas": csv(
        rows(isoTime, (rate) => String(rate).replace(".", ","), ";"),
        "Zeit;Rate",
      ),
      "with quoted thousands": csv(rows(isoTime, (rate) => `"${rate.toLocaleString("en-US")}"`)),
      "from Grafana, formatted, in local time": `sep=,\r\n"Time","{a=""1"", b=""2""}"\r\n${rows(local("yyyy-MM-dd HH:mm:ss"), grafana).join("\r\n")}`,
      "with SI prefixes": csv(rows(isoTime, (rate) => (rate < 1 ? `${rate * 1000} m` : `${rate / 1000} k`))),
      "with full-width digits": csv(rows(isoTime, (rate) => String(rate).replaceAll("5", "５"))),
      "in epoch seconds": csv(rows((timeMs) => timeMs / 1000)),
      "in epoch milliseconds that wobble": csv(rows((timeMs) => timeMs + ((timeMs / STEP_MS) % 3) * 400)),
      "in epoch nanoseconds": csv(rows((timeMs) => `${timeMs}000000`)),
      "from Kibana": csv(rows(local('"LLL d, yyyy @ HH:mm:ss.SSS"'))),
      "with a browser's dates": csv(
        rows((timeMs) => `${local("ccc LLL dd yyyy HH:mm:ss 'GMT'ZZZ")(timeMs)} (Central European Time)`),
      ),
      "whose header says UTC": csv(
        rows((timeMs) => isoTime(timeMs).slice(0, 16)),
        "Time (UTC),rate",
      ),
      "with each step's start and end": csv(
        rows((timeMs) => [isoTime(timeMs - STEP_MS), isoTime(timeMs)]),
        "start,end,rate",
      ),
      "with the day beside the time": csv(
        rows((timeMs) => [isoTime(timeMs).slice(0, 10), isoTime(timeMs)]),
        "day,time,rate",
      ),
      "with pandas's index and InfluxDB's table number": csv(
        rows().map((row, index) => `${index},0,${row}`),
        "Unnamed: 0,table,time,rate",
      ),
      "with offsets": csv(rows(local("yyyy-MM-dd'T'HH:mm:ssZZZ"))),
      "with American dates": csv(rows(local("M/d/yy h:mm a"))),
      "with German dates": csv(rows(local("dd.MM.yyyy HH:mm"))),
      "with month names": csv(rows(local('"ccc, d LLL yyyy HH:mm"'))),
      "with date and time apart": csv(rows(local("yyyy-MM-dd,HH:mm")), "date,time,rate"),
      "newest first, in local time": csv(rows(local("yyyy-MM-dd HH:mm")).toReversed()),
      "unsorted, with repeated rows": csv([...rows().slice(40), ...rows().slice(0, 50)]),
      "with its columns swapped": csv(
        SAMPLES.map(([timeMs, rate]) => `${rate},${isoTime(timeMs)}`),
        "rate,time",
      ),
      "with row numbers and a text column": csv(
        rows().map((row, index) => `${index},${row},llama`),
        ",time,rate,model",
      ),
      "with brackets in its header": csv(rows(), "[Time],[Rate]"),
      "with the range in every row": csv(
        rows().map((row) => `2026-10-24T00:00:00Z,${row}`),
        "_start,_time,_value",
      ),
      "with a weekday column": csv(
        rows(isoTime, (rate) => rate).map((row, index) => `${row},${index < 48 ? "Sat" : "Sun"}`),
        "time,rate,day",
      ),
      "from query_range": reply(matrix()),
      "from jq": JSON.stringify([matrix()], undefined, 2),
    }),
  )("%s gives the clean series", (_, text) => {
    expect(read(text)).toEqual(CLEAN);
  });

  it("in UTF-16 with tabs and carriage returns gives the clean series", () => {
    const text = `\uFEFF${csv(rows(isoTime, String, "\t"), "Time\tValue")}`.replaceAll("\n", "\r");
    expect(readHistoryFile(scratchFile("export.csv", Buffer.from(text, "utf16le")), { timezone }).series).toEqual(
      CLEAN,
    );
  });

  it("keeps absent rows, empty cells, NaN and infinities apart from zero", () => {
    const lines = rows();
    for (const [index, cell] of ["", "NaN", "+Inf"].entries())
      lines[index + 2] = lines[index + 2]!.replace(/,.*/, `,${cell}`);
    expect([...read(csv(lines.toSpliced(1, 1))).rates.subarray(0, 9)]).toEqual([
      1230,
      NaN,
      NaN,
      NaN,
      NaN,
      1230,
      0.5,
      12.5,
      0,
    ]);
  });

  it("is not put off by an absent first value", () => {
    expect(read(csv([`${isoTime(START_MS)},NaN`, ...rows()]))).toEqual(CLEAN);
  });

  it("says when many rows are absent, and takes them as zero if told to", () => {
    const text = csv(rows().filter((row) => !row.endsWith(",0")));
    expect(parseHistory(text, { timezone }).notices).toMatchObject([
      { code: "missing-rows", message: expect.stringMatching(/^20%.*--gaps zero/) },
    ]);
    expect(parseHistory(text, { timezone, gaps: "zero" })).toMatchObject({ series: CLEAN, notices: [] });
  });

  it("averages samples that are finer than a minute", () => {
    const lines = Array.from({ length: 12 }, (_, index) => `${isoTime(START_MS + (index + 1) * 15_000)},${index % 4}`);
    expect(read(csv(lines))).toEqual({ startMs: START_MS, stepMs: MINUTE_MS, rates: Float64Array.of(1.5, 1.5, 1.5) });
  });

  let total = 0;
  const counter = csv([`${isoTime(START_MS)},0`, ...rows(isoTime, (rate) => (total += (rate * STEP_MS) / 1000))]);
  const pods = reply(matrix({ pod: "a" }, 0.5), matrix({ pod: "b" }, 0.5));

  it.each([
    ["--sum", pods, { sum: true }],
    [
      "--column",
      csv(
        rows(isoTime, (rate) => `7,${rate}`),
        "time,errors,Requests",
      ),
      { column: "requests" },
    ],
    [
      "--sum",
      csv(
        ["a", "b"].flatMap((pod) => rows(local("yyyy-MM-dd HH:mm"), (rate) => `${pod},${rate / 2}`)),
        "time,pod,rate",
      ),
      { sum: true },
    ],
    [
      "--sum",
      csv(
        rows(isoTime, (rate) => [rate / 2, rate / 2, rate]),
        "time,a,b,Total",
      ),
      { sum: true },
    ],
    [
      "--values",
      csv(
        rows(isoTime, (rate) => rate * 60),
        "time,requests_per_minute",
      ),
      { values: "per-minute" },
    ],
    [
      "--values",
      csv(
        rows(isoTime, (rate) => rate * 1800),
        "time,count",
      ),
      { values: "per-step" },
    ],
    ["--values", csv(rows(), "time,vllm:request_success_total"), { values: "rate" }],
    ["--values counter", counter, { values: "counter" }],
    ["--values", csv(rows(isoTime, (rate) => `${rate * 60} req/m`)), { values: "per-minute" }],
    [
      "--sum",
      csv(
        ["200", "429"].flatMap((code) => rows(isoTime, (rate) => [code, rate / 2])),
        "time,code,rate",
      ),
      { sum: true },
    ],
    [
      "--sum",
      csv(
        rows(isoTime, (rate) => [rate / 2, rate / 2, rate]),
        "time,a,b,Total requests",
      ),
      { sum: true },
    ],
    [
      "--sum",
      csv(
        rows(isoTime, (rate) => [rate / 2, rate / 2, rate]),
        "time,a,all-minilm,Total (req/s)",
      ),
      { sum: true },
    ],
    [
      "--column",
      csv(
        rows(isoTime, (rate) => [7, rate]),
        "time,Value,Value",
      ),
      { column: "column 3" },
    ],
  ])("that is ambiguous names %s, which settles it", (flag, text, hints) => {
    expect(() => read(text)).toThrow(flag);
    expect(read(text, hints)).toEqual(CLEAN);
  });

  it("adds up pods that were scraped at different moments", () => {
    const pod = (second: number) => ({
      metric: { second },
      values: SAMPLES.map(([timeMs]) => [timeMs / 1000 + second, "5"]),
    });
    expect([...new Set(read(reply(pod(0), pod(7), pod(21)), { sum: true, values: "rate" }).rates)]).toEqual([15]);
  });

  it("adds in a pod of a long table that was there only briefly", () => {
    const extra = SAMPLES.slice(10, 14).map(([timeMs]) => `${isoTime(timeMs + 7000)},b,5`);
    const { rates } = read(csv([...rows(isoTime, () => "a,5"), ...extra], "time,pod,rate"), { sum: true });
    expect([...rates.subarray(9, 15)]).toEqual([5, 10, 10, 10, 10, 5]);
  });

  it("takes a fall in a summed counter as unknown, not as a restart from zero", () => {
    const lines = [9000, 10_800, 7000, 8800].map((count, index) => `${isoTime(START_MS + index * STEP_MS)},${count}`);
    const counted = csv([...lines, `${isoTime(START_MS + 4 * STEP_MS)},10600`]);
    expect([...read(counted, { values: "counter" }).rates]).toEqual([1, NaN, 1, 1]);
  });

  it("is read at the step that covers most of it, where coarse and fine exports were joined", () => {
    const fine = Array.from(
      { length: 120 },
      (_, index) => `${isoTime(START_MS + 96 * STEP_MS + (index + 1) * 5 * MINUTE_MS)},7`,
    );
    expect(read(csv([...rows(), ...fine]))).toEqual({
      ...CLEAN,
      rates: Float64Array.from([...RATES, ...Array(20).fill(7)]),
    });
  });

  it("takes an absurd sample as unknown, and says how it was read", () => {
    const { series, notices, origin } = parseHistory(csv(rows().with(1, `${isoTime(SAMPLES[1]![0])},9e8`)), {
      timezone,
    });
    expect([series.rates[1], notices]).toMatchObject([NaN, [{ code: "bad-samples" }]]);
    expect(origin).toMatch(
      /^Read one series: a step of 30 minutes from Sat 24 Oct 2026 02:30 .* peaking at 1,230 req\/s/,
    );
  });

  it("does not guess day from month, or thousands from decimals", () => {
    const text = 'time,rate\n01/02/2027 10:00,"1,234"\n01/02/2027 10:05,7';
    expect(() => read(text)).toThrow('line 2: "01/02/2027 10:00" could be day first or month first. Add --date-order');
    expect(() => read(text, { dateOrder: "day-first" })).toThrow("--decimal");
    expect(read(text, { dateOrder: "day-first", decimal: "point" })).toMatchObject({
      startMs: Date.parse("2027-02-01T09:55+01:00"),
      rates: Float64Array.of(1234, 7),
    });
  });

  it.each([
    ["2027-01-01 00:00\t2.128\n2027-01-01 00:05\t987", "--decimal"],
    [csv(rows(local("yyyy-MM-dd HH:mm 'CET'"))), "may mean several zones"],
    ["PK\u0003\u0004\0\0", "Save a spreadsheet as CSV"],
    ...[
      "RequestCount",
      "requests_rpm",
      "sum(rate(x[5m])) * 60",
      "rate(generation_tokens_total[5m])",
      "num_requests_running",
      "req/hour",
      "req_min",
      "tok/s",
      "tps",
      "hourly_requests",
      "Anfragen pro Minute",
      "gpu_utilization",
      "Total requests",
    ].map((name) => [csv(rows(), `time,${name}`), "--values"]),
    [csv(rows(isoTime, Math.round), "time,requests"), "--values"],
    [
      csv(
        rows().map((row) => `hits.as_count(),${row}`),
        "query,time,value",
      ),
      "--values",
    ],
    ["time,rate\n46319.5,3\n46319.6,4", "46319.6"],
    [csv(rows(isoTime, () => 0).map((row, index) => row + (index % 12) * 100)), "raw counter"],
    [csv(rows().with(9, rows()[9]!.replace(",", ',"'))), "line 11 has a stray quotation mark"],
    [csv(rows(isoTime, (rate) => `${rate} req/${rate > 1 ? "s" : "m"}`)), '"0.5 req/m" is not a rate like the other'],
    [csv(rows(), "# time,requests_per_minute"), "--values"],
    ["", "no row holds a time and a rate"],
    [csv(rows().with(5, "yesterday,3")), 'line 7: "yesterday" is not a time'],
    [csv(rows().with(5, rows()[5]!.replace(/,.*/, ",20.6 mins"))), 'line 7: "20.6 mins" is not a rate'],
    [csv(rows(isoTime, (rate) => String(rate).replace(".", ","))), "line 3 has more cells than the header"],
    [csv([...rows(), rows(isoTime, () => 77)[3]!]), "has two values"],
    ["1927-01-01T00:00Z,1\n2027-01-01T00:00Z,2", "over the limit of 3 years"],
    ["2027-01-01,1\n2027-01-02,2", "too coarse"],
    ["2027-03-28 01:30,1\n2027-03-28 02:30,2", "does not exist in Europe/Berlin"],
    [reply(), "no series"],
    [reply({ metric: {}, value: [1, "2"] }), "range query"],
    ['{"status":"error","error":"parse error"}', "parse error"],
    [reply(matrix()).slice(0, 200), "not valid JSON"],
  ])("number %# is refused with its cause", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  it("gives back any rates that were written, with any delimiter", () => {
    const rates = fc.array(fc.double({ min: 0.1, max: 900, noNaN: true }), { minLength: 2, maxLength: 19 });
    const property = fc.property(
      rates,
      fc.constantFrom(",", ";", "\t", "|"),
      fc.constantFrom(1, 5, 60),
      (values, delimiter, minutes) => {
        const lines = values.map(
          (rate, index) => isoTime(START_MS + (index + 1) * minutes * MINUTE_MS) + delimiter + rate,
        );
        const expected = { startMs: START_MS, stepMs: minutes * MINUTE_MS, rates: Float64Array.from(values) };
        expect(read(csv(lines, `time${delimiter}rate`), { decimal: "point", values: "rate" })).toEqual(expected);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 300 });
  });
});
