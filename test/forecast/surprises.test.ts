import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "../../src/time.ts";
import { altered, floors, forecasterOf, office, outcome, ticks, time, traffic, wave } from "./scenario.ts";

const days = traffic(30, wave);
const sum = (values: number[]): number => values.reduce((total, value) => total + value);
const changes = (values: number[]): number => values.slice(1).filter((value, index) => value !== values[index]).length;

describe("a one-off", () => {
  test.each([
    ["spike", 3, 0.25],
    ["spike", 14, 0.25],
    ["load test", 3, 3],
    ["load test", 14, 3],
  ])("%s on day %i is no phantom peak a day or a week later", (_, day, hours) => {
    const forecaster = forecasterOf(altered(days, time(day, 10), time(day, 10 + hours), () => 400));
    const undisturbed = forecasterOf(days);
    for (const later of [day + 1, day + 7]) {
      const highest = Math.max(...floors(forecaster, time(later, 8), time(later, 15)));
      expect(highest).toBeLessThanOrEqual(1.2 * Math.max(...floors(undisturbed, time(later, 8), time(later, 15))));
    }
  });

  test("spike is paid for only briefly", () => {
    const forecaster = forecasterOf(altered(days, time(14, 10), time(14, 10, 15), () => 400));
    expect(forecaster.at(time(14, 10, 15))!.replicas).toBeGreaterThanOrEqual(400);
    expect(Math.max(...floors(forecaster, time(14, 14), time(15)))).toBeLessThanOrEqual(35);
  });

  test("spike is left out of the coming day's plan", () => {
    const plan = forecasterOf(altered(days, time(14, 10), time(14, 11), () => 400)).ahead(time(15), DAY_MS)!;
    expect(Math.max(...plan.map((point) => point.replicas))).toBeLessThanOrEqual(28);
  });
});

describe("an outage", () => {
  test.each([1, 6, 24])("of %i hours leaves replicas for the recovery and for the days after", (hours) => {
    const history = altered(days, time(14, 12 - hours), time(14, 12), () => 0);
    expect(forecasterOf(history).at(time(14, 11, 45))!.models).toEqual(["usual-day-through-outage"]);
    expect(outcome(history, time(14, 11, 45), time(14, 13)).unserved).toBeLessThan(0.02);
    expect(outcome(history, time(15), time(23)).unserved).toBeLessThan(0.005);
  });

  test("that begins and ends within a step does not lower the floor either", () => {
    const edges = altered(days, time(14, 10), time(14, 12), (rate) => rate / 4);
    const forecaster = forecasterOf(altered(edges, time(14, 10, 5), time(14, 11, 55), () => 0));
    expect(Math.min(...floors(forecaster, time(14, 11), time(14, 13)))).toBeGreaterThanOrEqual(18);
  });
});

describe("a lasting change", () => {
  test.each([3, 1.5, 0.5, 0.2])("by a factor of %f is followed within hours", (factor) => {
    const history = altered(days, time(14, 8), Infinity, (rate) => rate * factor);
    const { unserved, paid } = outcome(history, time(14, 12), time(15, 12));
    expect(unserved).toBeLessThan(0.01);
    const longSince = altered(days, 0, Infinity, (rate) => rate * factor);
    expect(paid).toBeLessThan(1.25 * outcome(longSince, time(14, 12), time(15, 12)).paid);
  });

  test.each([
    ["around the clock", wave],
    ["in office hours", office([6, 7], 0)],
  ])("a retired model that was busy %s costs little after two days, and nothing after four weeks", (_, shape) => {
    const forecaster = forecasterOf(altered(traffic(52, shape), time(21, 17), Infinity, () => 0));
    expect(forecaster.at(time(22, 8, 45))!.replicas).toBeGreaterThan(10);
    const day = (from: number): number => sum(floors(forecaster, time(from, 17), time(from + 1, 17)));
    expect(day(23)).toBeLessThan(0.15 * sum(floors(forecaster, time(16), time(17))));
    expect(day(50)).toBe(0);
  });

  test("a retired model whose bursts had no season costs less after two days", () => {
    const bursts = traffic(30, (local) => ((7 * local.day + 13 * local.hour) % 5 === 0 ? 8 : 0));
    const forecaster = forecasterOf(altered(bursts, time(21), Infinity, () => 0));
    expect(sum(floors(forecaster, time(23), time(30)))).toBeLessThan(
      0.25 * sum(floors(forecaster, time(14), time(21))),
    );
    expect(forecaster.at(time(30))!.models).toEqual(["retired"]);
  });

  test("a model that comes back is warmed for again", () => {
    const history = altered(traffic(25, office()), time(21), time(23, 12), () => 0);
    expect(forecasterOf(history).at(time(24, 8, 45))!.replicas).toBeGreaterThanOrEqual(19);
  });
});

describe("a gap at the end of history", () => {
  test("is not zero: the season goes on", () => {
    const forecaster = forecasterOf(traffic(16, office()));
    expect(forecaster.at(time(16, 5))!.replicas).toBeLessThanOrEqual(4);
    expect(forecaster.at(time(16, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
    expect(forecaster.at(time(16, 8, 45))).toMatchObject({ load: { timeMs: time(16) }, models: ["usual-day"] });
  });

  test("keeps the excess that was last seen", () => {
    const busy = altered(
      traffic(15, () => 10),
      time(14, 6),
      Infinity,
      (rate) => 3 * rate,
    );
    const forecaster = forecasterOf(altered(busy, time(14, 12), Infinity, () => NaN));
    const before = forecaster.at(time(14, 12))!.replicas;
    expect(Math.min(...floors(forecaster, time(14, 12), time(15, 12)))).toBeGreaterThanOrEqual(before);
  });

  test("holds a surge without growing it, or stacking it on the next peak", () => {
    const surged = altered(traffic(15, office()), time(14, 3), Infinity, () => 20);
    const forecaster = forecasterOf(altered(surged, time(14, 3, 20), Infinity, () => NaN));
    const before = forecaster.at(time(14, 3, 20))!.replicas;
    const night = floors(forecaster, time(14, 3, 30), time(14, 7));
    expect(Math.min(...night)).toBeGreaterThanOrEqual(20);
    expect(Math.max(...night)).toBeLessThanOrEqual(1.15 * before);
    expect(forecaster.at(time(14, 11))!.replicas).toBeLessThan(35);
  });

  test("of one late sample leaves the coming day's plan as it was", () => {
    const forecaster = forecasterOf(traffic(16, office()));
    expect(forecaster.ahead(time(16, 0, 5), DAY_MS)!.slice(1, -1)).toEqual(
      forecaster.ahead(time(16), DAY_MS)!.slice(2),
    );
  });

  test("does not keep a dip that was last seen", () => {
    const history = altered(
      traffic(14, () => 10),
      time(13, 22),
      Infinity,
      (rate) => rate / 4,
    );
    expect(forecasterOf(history).at(time(14, 20))!.replicas).toBeGreaterThanOrEqual(10);
  });
});

describe("an excluded range", () => {
  const exclude = [11, 12, 13].map((day) => ({ fromMs: time(day, 2), toMs: time(day, 3) }));
  const history = exclude.reduce((series, range) => altered(series, range.fromMs, range.toMs, () => 60), days);

  test("is not learned from", () => {
    expect(forecasterOf(history).at(time(14, 1, 50))!.replicas).toBeGreaterThan(50);
    expect(forecasterOf(history, { exclude }).at(time(14, 1, 50))!.replicas).toBeLessThanOrEqual(6);
  });

  test("still counts as present load", () => {
    expect(forecasterOf(history, { exclude }).at(time(13, 2, 30))).toMatchObject({
      replicas: 60,
      cause: "present-load",
    });
    const everything = [{ fromMs: 0, toMs: time(99) }];
    expect(forecasterOf(history, { exclude: everything }).at(time(13, 2, 30))!.replicas).toBe(60);
  });
});

describe("lowering", () => {
  test("keeps replicas through a dip that is shorter than a reload", () => {
    const history = traffic(15, (local) => (local.hour === 12 && local.minute < 10 ? 5 : 20));
    expect(Math.min(...floors(forecasterOf(history), time(14, 11, 30), time(14, 12, 30)))).toBeGreaterThanOrEqual(19);
  });

  test("keeps the replicas for a short peak all through a long lead", () => {
    const history = traffic(15, (local) => (local.hour === 12 && local.minute < 10 ? 30 : 10));
    const forecaster = forecasterOf(history, { leadMs: 2 * HOUR_MS });
    expect(Math.min(...floors(forecaster, time(14, 10), time(14, 12, 10)))).toBeGreaterThanOrEqual(30);
  });

  test("holds a replica in doubt, which spares changes on steady traffic", () => {
    const forecaster = forecasterOf(traffic(21, () => 7.6));
    const week = ticks(time(14), time(21)).map((tickMs) => forecaster.at(tickMs)!);
    const held = week.map(({ replicas }) => replicas);
    const unheld = week.map(({ replicas, cause }) => (cause === "hold" ? replicas - 1 : replicas));
    expect(changes(held)).toBeLessThan(changes(unheld));
    expect(changes(held) / 7).toBeLessThan(48);
  });
});

test("a silent Friday before a silent weekend does not leave Monday cold", () => {
  const history = altered(traffic(22, office([6, 7], 0)), time(18), time(19), () => 0);
  expect(forecasterOf(history).at(time(21, 8, 50))!.replicas).toBeGreaterThanOrEqual(15);
});

test("regular traffic is woken for, however small a share of a replica it is", () => {
  const forecaster = forecasterOf(traffic(17, office([6, 7], 0)), { capacityRps: 5000 });
  expect([time(16, 3), time(16, 8, 50), time(16, 20)].map((tickMs) => forecaster.at(tickMs)!.replicas)).toEqual([
    0, 1, 0,
  ]);
});
