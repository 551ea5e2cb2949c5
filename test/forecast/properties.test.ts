import fc from "fast-check";
import { expect, test } from "vitest";
import { HISTORY_WINDOW_MS } from "../../src/forecast/contract.ts";
import { indexAt, type Series } from "../../src/series.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { altered, forecasterOf, office, ticks, time, traffic, wave } from "./scenario.ts";

const RUNS = { seed: 1, numRuns: 25 };
const share = fc.integer({ min: 0, max: 1000 }).map((thousandths) => thousandths / 1000);

/** Generated traffic on an odd grid, with gaps, outages and spikes, and a tick in it or after it. */
const scenarios = fc
  .record({
    stepMinutes: fc.constantFrom(1, 2, 5, 7, 10, 30, 60),
    samples: fc.oneof(fc.integer({ min: 1, max: 50 }), fc.integer({ min: 1500, max: 2500 })),
    startMs: fc.integer({ min: time(50), max: time(80) }),
    shape: fc.constantFrom(wave, office(), office([5, 6], 0)),
    upsets: fc.array(fc.tuple(share, share, fc.constantFrom(NaN, 0, 500)), { maxLength: 4 }),
    tickShare: share,
    timezone: fc.constantFrom("UTC", "Europe/Berlin", "Asia/Kathmandu"),
    leadMinutes: fc.integer({ min: 1, max: 120 }),
    intervalMinutes: fc.constantFrom(1, 5, 30),
    coverage: fc.constantFrom(0.5, 0.8, 0.95, 0.99),
  })
  .map(({ stepMinutes, samples, startMs, shape, upsets, tickShare, leadMinutes, intervalMinutes, ...rest }) => {
    const stepMs = stepMinutes * MINUTE_MS;
    const lengthMs = samples * stepMs;
    const history = upsets.reduce(
      (series, [from, length, rate]) =>
        altered(series, startMs + from * lengthMs, startMs + (from + length / 10) * lengthMs, () => rate),
      traffic(lengthMs / DAY_MS, shape, { startMs, stepMs, noise: 0.2 }),
    );
    const settings = {
      ...rest,
      leadMs: leadMinutes * MINUTE_MS,
      intervalMs: intervalMinutes * MINUTE_MS,
      holidays: ["2025-03-20", "2025-04-18"],
      exclude: [{ fromMs: time(82), toMs: time(82, 9) }],
    };
    return { history, settings, tickMs: Math.round(startMs + (1.05 - tickShare ** 2) * lengthMs) };
  });

function lastWindow(history: Series, tickMs: number): Series {
  const first = Math.max(0, indexAt(history, tickMs - HISTORY_WINDOW_MS) + 1);
  const rates = history.rates.slice(first, Math.max(0, indexAt(history, tickMs) + 1));
  return { ...history, startMs: history.startMs + first * history.stepMs, rates };
}

test("no sample after the tick is read", () => {
  fc.assert(
    fc.property(scenarios, ({ history, settings, tickMs }) => {
      const other = altered(history, tickMs, Infinity, () => 9999);
      expect(forecasterOf(other, settings).ahead(tickMs, DAY_MS)).toEqual(
        forecasterOf(history, settings).ahead(tickMs, DAY_MS),
      );
    }),
    RUNS,
  );
});

test("a fresh forecaster on the last window agrees with one that was asked about other ticks first", () => {
  fc.assert(
    fc.property(scenarios, ({ history, settings, tickMs }) => {
      const warm = forecasterOf(history, settings);
      for (const hours of [5, -700, -30, -2.1]) warm.ahead(tickMs + hours * HOUR_MS, DAY_MS);
      for (const earlierMs of ticks(tickMs - HOUR_MS, tickMs)) warm.at(earlierMs);
      const fresh = forecasterOf(lastWindow(history, tickMs), settings);
      expect(warm.at(tickMs)).toEqual(fresh.at(tickMs));
      expect(warm.ahead(tickMs, DAY_MS)).toEqual(fresh.ahead(tickMs, DAY_MS));
    }),
    RUNS,
  );
});

test("leading unknown samples equal a shorter series", () => {
  fc.assert(
    fc.property(scenarios, fc.integer({ min: 1, max: 999 }), ({ history, settings, tickMs }, count) => {
      const rates = new Float64Array(count + history.rates.length).fill(NaN);
      rates.set(history.rates, count);
      const padded = { ...history, startMs: history.startMs - count * history.stepMs, rates };
      expect(forecasterOf(padded, settings).at(tickMs)).toEqual(forecasterOf(history, settings).at(tickMs));
    }),
    RUNS,
  );
});

test("a replica is never given up before it is ready", () => {
  fc.assert(
    fc.property(scenarios, ({ history, settings, tickMs }) => {
      const { leadMs, intervalMs } = settings;
      const forecaster = forecasterOf(history, settings);
      const floors = Array.from(
        { length: 150 },
        (_, tick) => forecaster.at(tickMs + (tick - 150) * intervalMs)?.replicas,
      );
      const givenUp = floors.filter((floor, tick) => {
        const starting = floors.slice(tick, tick + Math.floor(leadMs / intervalMs) + 1);
        return floor! > floors[tick - 1]! && starting.some((later) => later! < floor!);
      });
      expect(givenUp).toEqual([]);
    }),
    RUNS,
  );
});

test("forecasts are finite, bounded and never below a fresh load", () => {
  fc.assert(
    fc.property(scenarios, ({ history, settings, tickMs }) => {
      const forecaster = forecasterOf(history, settings);
      const now = forecaster.at(tickMs);
      fc.pre(now !== undefined);
      const plan = forecaster.ahead(tickMs, DAY_MS)!;
      const bound = 1.4 * Math.max(...history.rates.filter((rate) => rate >= 0)) + 1;
      const sound = plan.filter(
        ({ expectedRps, upperRps, replicas }) =>
          expectedRps >= 0 &&
          upperRps >= expectedRps &&
          upperRps <= bound &&
          Number.isInteger(replicas) &&
          replicas <= bound + 1,
      );
      expect(sound).toHaveLength(DAY_MS / settings.intervalMs);
      expect(now).toMatchObject(plan[0]!);
      expect(now.replicas).toBeGreaterThanOrEqual(tickMs - now.load.timeMs <= history.stepMs ? now.loadReplicas : 0);
    }),
    { ...RUNS, numRuns: 80 },
  );
});

test("without a known sample there is no forecast", () => {
  const history = traffic(1, wave);
  expect(forecasterOf(history).at(time(0, 0, 4))).toBeUndefined();
  expect(forecasterOf(history).ahead(time(70), DAY_MS)).toBeUndefined();
  expect(forecasterOf(altered(history, 0, Infinity, () => NaN)).at(time(1))).toBeUndefined();
});
