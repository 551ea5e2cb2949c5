import { gzipSync } from "node:zlib";
import { randomLcg } from "d3-random";
import { describe, expect, it } from "vitest";
import { sourceOf } from "../../src/sources/prometheus/carry-over.ts";
import { packHistory, unpackHistory } from "../../src/store/history-format.ts";
import { decodePin, decodeState, encodeState } from "../../src/store/annotations.ts";
import { DEMAND_COLUMNS, HEALTH_COLUMNS } from "../../src/learning/measurements.ts";
import { editLedger } from "../../src/store/ledger.ts";
import { targetOf } from "../support/target.ts";
import first from "./version-1.json";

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

it("packs eight weeks of pure noise in every column into half of a ConfigMap", () => {
  const random = randomLcg(0.5);
  const noise = () => Float64Array.from({ length: 16_128 }, () => Number((10_000 * random()).toPrecision(4)));
  const columns = Object.fromEntries([...DEMAND_COLUMNS, ...HEALTH_COLUMNS].map((name) => [name, noise()]));
  expect(
    packHistory({ source: "", starts: [], measurements: { startMs: 0, length: 16_128, columns } }).length,
  ).toBeLessThan(500 * 1024);
});
