import { gzipSync } from "node:zlib";
import { randomLcg } from "d3-random";
import { describe, expect, it } from "vitest";
import { sourceOf } from "../../src/sources/prometheus/carry-over.ts";
import { HISTORY_WINDOW_MS } from "../../src/forecast/contract.ts";
import { loadHistory, saveHistory } from "../../src/store/history.ts";
import { roundSample } from "../../src/store/history-columns.ts";
import { packHistory, unpackHistory } from "../../src/store/history-format.ts";
import { decodePin, decodeState, encodeState } from "../../src/store/annotations.ts";
import { DEMAND_COLUMNS, HEALTH_COLUMNS, MINUTE_COLUMNS, STEP_MS } from "../../src/learning/measurements.ts";
import { editLedger } from "../../src/store/ledger.ts";
import { targetOf } from "../support/target.ts";
import first from "./version-1.json";
import second from "./history-version-2.json";

describe("what version 1 stored opens whole:", () => {
  it("the annotations", () => {
    expect(decodeState(first.state)).toMatchObject({
      userValue: null,
      written: 6,
      tickMs: Date.parse("2027-01-04T08:45Z"),
    });
    expect(encodeState(decodeState(first.state))).toBe(first.state);
    expect(decodePin(first.pin).pin).toEqual({ replicas: 8, untilMs: Date.parse("2027-01-04T18:00Z") });
  });

  it("history, which the same config still claims", () => {
    const columns = { requests: Float64Array.of(1.5, NaN, 0), replicas: Float64Array.of(2, NaN, 1) };
    expect(unpackHistory(gzipSync(JSON.stringify(first.history)))).toEqual({
      ...first.history,
      measurements: { ...first.history.measurements, columns },
      unreadUntilMs: first.history.measurements.startMs + 3 * STEP_MS,
    });
    expect(sourceOf(targetOf({ model: "llama", labels: { namespace: "inference" } }).demand)).toBe(
      first.history.source,
    );
  });

  it("the ledger", async () => {
    const text = { version: "1", "ledger.json": JSON.stringify(first.ledger) };
    expect(await editLedger({ read: async () => ({ text, binary: {} }) }, (ledger) => ledger)).toEqual(first.ledger);
  });
});

it("history that version 2 stored opens whole", () => {
  const history = unpackHistory(Buffer.from(second.packed, "base64"));
  const asJson = JSON.stringify(history, (_, value) => (value instanceof Float64Array ? [...value] : value));
  expect(JSON.parse(asJson)).toEqual(second.history);
});

it("version 1's history loses nothing when it is written again as version 2", () => {
  const opened = unpackHistory(gzipSync(JSON.stringify(first.history)));
  expect(unpackHistory(packHistory(opened))).toEqual(opened);
});

it("rounds a sample as toPrecision does, so that version 1's samples stay the same", () => {
  const random = randomLcg(0.25);
  const values = [
    0,
    1,
    0.001,
    9.9996,
    1000,
    999.96,
    1e9,
    ...Array.from({ length: 2000 }, () => 10 ** (18 * random() - 9)),
  ];
  expect(values.map((value) => roundSample(value, 4))).toEqual(values.map((value) => Number(value.toPrecision(4))));
});

describe("a whole window of pure noise in every column", () => {
  const random = randomLcg(0.5);
  const length = HISTORY_WINDOW_MS / STEP_MS;
  const noise = (names, count, digits) =>
    Object.fromEntries(
      names.map((name) => [name, Float64Array.from({ length: count }, () => roundSample(10_000 * random(), digits))]),
    );
  const columns = noise([...DEMAND_COLUMNS, ...HEALTH_COLUMNS], length, 4);
  const measurements = { startMs: 0, length, columns, minutes: noise(MINUTE_COLUMNS, 5 * length + 2, 3) };
  const object = { kind: "HorizontalPodAutoscaler", namespace: "inference", name: "llama" };

  it("fits in a ConfigMap with its newest minutes, beside the history of an earlier query", async () => {
    let content = { text: {}, binary: {} };
    const store = { read: async () => content, write: async (_, written) => void (content = written) };
    for (const source of ["earlier", "later"]) {
      const loaded = await loadHistory(store, object, source);
      await saveHistory(store, loaded, { source, starts: [], measurements }, HISTORY_WINDOW_MS);
      expect(Buffer.concat(Object.values(content.binary)).length).toBeLessThan(1020 * 1024);
    }
    const [earlier, later] = await Promise.all(
      ["earlier", "later"].map(async (source) => (await loadHistory(store, object, source)).history),
    );
    expect([earlier.source, later.source]).toEqual(["earlier", "later"]);
    expect(earlier.measurements.columns.requests.join()).toBe(columns.requests.join());
    const lastWeeks = ({ minutes }) => minutes.generatedTokens.subarray(-14 * 1440).join();
    expect(lastWeeks(later.measurements)).toBe(lastWeeks(measurements));
  });
});
