import { servicesWith } from "../support/target.ts";
import { expect, it } from "vitest";
import { plan } from "../../jobs/plan.ts";
import { reportTarget } from "../../jobs/report.ts";
import { byImportance, comingDay, groupedActions, headline, pastDay } from "../../src/report/daily.ts";
import { demoScenario } from "../../src/demo/scenario.ts";
import { HOUR_MS } from "../../src/time.ts";
import { morningReport } from "../support/reports.ts";

const report = await morningReport({ name: "llama" });

it("tells the coming day's peak, warm-up, cost and events in the target's zone", () => {
  expect(comingDay(report)).toEqual([
    expect.stringMatching(/^Demand peaks at about 2\d(\.\d)? req\/s around Thu (09|1[0-2]):/),
    expect.stringMatching(/^Warming starts Thu 08:45, and [78] replicas are ready by Thu/),
    expect.stringMatching(/^The floor keeps about 1\d\d GPU-hours \(\d+ USD\)/),
    expect.stringContaining("6 replicas from Thu 19:00 to Thu 20:00"),
  ]);
  expect(pastDay(report).join(" ")).toMatch(/The peak was 2\d.*held (8|9|10)\d% of the time.*simulated/);
});

it("scores the forecast that was made at the time, not a refit on the answer", async () => {
  const { config: target, series } = demoScenario();
  const { timeMs, expectedRps, upperRps } = report.yesterday!.forecasts[110]!;
  const rates = series.rates.slice(0, (timeMs - series.startMs) / series.stepMs);
  const [then] = await plan(servicesWith(target.name, { ...series, rates }), [target], timeMs);
  expect(then!.basis).toMatchObject({ expected: expectedRps, upper: upperRps });
});

it("tells once of a trouble that many targets share", () => {
  const notices = [{ code: "prometheus-unavailable" as const, message: "Down." }];
  const many = ["a", "b", "c", "d", "e", "f"].map((name) => ({ ...report, name, notices }));
  expect(groupedActions(many)).toEqual([{ names: "a, b, c, d and 2 more", message: "Down." }]);
});

it("puts first a target whose cap will bite later in the day", async () => {
  const capped = await morningReport({ name: "small", maxFloor: 3 });
  expect(headline([report])).toBe("The coming day is covered for llama");
  expect(headline([report, capped])).toBe("1 of 2 targets needs action");
  expect(byImportance([report, capped])[0]).toBe(capped);
});

it("gives no mean miss for a day with no traffic", async () => {
  const { config: target, series, week } = demoScenario();
  const lastIndex = (week.fromMs - series.startMs) / series.stepMs;
  const rates = series.rates.map((rate, index) => (index < lastIndex ? rate : 0));
  const silent = await reportTarget(
    servicesWith(target.name, { ...series, rates }),
    target,
    week.fromMs + 31 * HOUR_MS,
  );
  expect(pastDay(silent)[0]).toMatch(/^The peak was 0 req\/s against a forecast of [\d.]+ req\/s\.$/);
});
