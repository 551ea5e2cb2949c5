import { describe, expect, it } from "vitest";
import { poolRange } from "../../src/backtest/range.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { targetOf } from "../support/target.ts";

const startMs = Date.parse("2026-01-05T00:00:00Z");
const toMs = startMs + 40 * DAY_MS;
const histories = (count: number) =>
  Array.from({ length: count }, () => ({ startMs, stepMs: HOUR_MS, rates: new Float64Array(40 * 24) }));

describe("the range of a pool's backtest", () => {
  it("is the last 14 days, or less for a very large pool", () => {
    expect(poolRange(histories(14), targetOf())).toEqual({ fromMs: toMs - 14 * DAY_MS, toMs });
    expect(poolRange(histories(200), targetOf())).toEqual({ fromMs: toMs - 2000 * 5 * MINUTE_MS, toMs });
  });

  it("refuses a start that would not fit in memory, and names one that does", () => {
    const fromMs = startMs + 7 * DAY_MS;
    expect(poolRange(histories(14), targetOf(), fromMs)).toEqual({ fromMs, toMs });
    expect(() => poolRange(histories(200), targetOf(), fromMs)).toThrow("Set --from to 2026-02-07T01:20:00Z or later");
    expect(poolRange(histories(200), targetOf(), Date.parse("2026-02-07T01:20:00Z")).toMs).toBe(toMs);
  });
});
