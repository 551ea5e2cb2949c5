import { describe, expect, it } from "vitest";
import { crossCheck } from "../../src/sources/prometheus/cross-check.ts";
import { MINUTE_MS, SECOND_MS } from "../../src/time.ts";

/** Ten minutes in which four replicas were always ready. Two of them became ready at the given minutes. */
function check(scraped: number[], readyMinutes: number[]) {
  const minutes = { requests: new Float64Array(10).fill(1) };
  const coverage = { scrapedReplicas: Float64Array.from(scraped), scrapes: new Float64Array(10).fill(2) };
  const replicas = [-60, -60, ...readyMinutes].map((minute) => ({ readyMs: minute * MINUTE_MS }));
  const cluster = { replicas, recorded: Float64Array.of(4, 4), remembered: [] };
  const shortfalls = crossCheck({ startMs: 0, length: 2, columns: {}, minutes }, coverage, 30 * SECOND_MS, cluster);
  return { shortfalls, lastMinutes: [...minutes.requests.subarray(5)] };
}

describe("in a rolling update", () => {
  it("minutes before a new pod's first scrape are unknown, but are not reported", () => {
    expect(check([4, 4, 4, 4, 4, 4, 3, 4, 4, 3], [5.1, 8.1])).toEqual({
      shortfalls: [],
      lastMinutes: [1, NaN, NaN, 1, NaN],
    });
  });

  it.each([
    ["new pods are never scraped", [4, 4, 4, 4, 4, 3, 3, 3, 2, 2], [5.1, 8.1]],
    ["an old pod is missing too", [4, 4, 4, 4, 4, 4, 4, 4, 2, 2], [-60, 8.1]],
  ])("missing pods are reported if %s", (_, scraped, readyMinutes) => {
    expect(check(scraped, readyMinutes).shortfalls).toEqual([{ endMs: 10 * MINUTE_MS, ready: 4, scraped: 2 }]);
  });
});
