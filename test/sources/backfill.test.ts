import { randomInt, randomLcg } from "d3-random";
import { expect, it } from "vitest";
import { HISTORY_WINDOW_MS } from "../../src/forecast/contract.ts";
import { STEP_MS } from "../../src/learning/measurements.ts";
import { planReading, readOlder, toPeriods } from "../../src/sources/prometheus/backfill.ts";
import { alignDown, DAY_MS, MINUTE_MS } from "../../src/time.ts";

const NOW_MS = Date.parse("2026-06-01T12:00:00Z");

it("asks for all that is not known, in periods that do not overlap and that one query can cover", () => {
  const upTo = (count: number, random = randomLcg(count / 20_001)) => randomInt.source(random)(count);
  const [minute, steps, pods] = [upTo(60), upTo(20_000), upTo(300)];
  for (let round = 0; round < 200; round++) {
    const tickMs = NOW_MS + minute() * MINUTE_MS;
    const known = { startMs: NOW_MS - (1 + (steps() % 2000)) * STEP_MS, length: 1, columns: { requests: [1] } };
    const unreadUntilMs = NOW_MS - steps() * STEP_MS;
    const { newest, older } = planReading(tickMs, known, unreadUntilMs);
    const periods = [newest, ...toPeriods(older, { pods: Array(pods()), scrapeMs: 15_000 })];
    const isSound = ({ fromMs, toMs }, index) =>
      fromMs % STEP_MS === 0 &&
      toMs > fromMs &&
      toMs - fromMs <= 7 * DAY_MS &&
      toMs <= (periods[index - 1]?.fromMs ?? tickMs);
    expect(periods.every(isSound)).toBe(true);
    const startMs = alignDown(tickMs, STEP_MS) - HISTORY_WINDOW_MS;
    const isAsked = (timeMs: number) => periods.some(({ fromMs, toMs }) => timeMs > fromMs && timeMs <= toMs);
    const needed = [
      tickMs,
      known.startMs,
      (known.startMs + tickMs) / 2,
      ...(unreadUntilMs > startMs ? [unreadUntilMs, startMs + 1] : []),
    ];
    expect(needed.filter((timeMs) => !isAsked(timeMs))).toEqual([]);
  }
});

it("stops reading older periods when a run's time for them is used up, and says where to continue", async () => {
  const periods = toPeriods([{ fromMs: NOW_MS - 35 * DAY_MS, toMs: NOW_MS }], undefined);
  let begun = 0;
  const { samples, unreadUntilMs, notices } = await readOlder(
    periods,
    async () => ({ number: ++begun }),
    () => begun < 2,
  );
  expect([samples.length, unreadUntilMs, notices[0].code]).toEqual([2, NOW_MS - 14 * DAY_MS, "extras-not-read"]);
});
