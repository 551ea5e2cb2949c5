import { range } from "d3-array";
import picocolors from "picocolors";
import { expect, it } from "vitest";
import { yesterdayOf } from "../../src/journal/yesterday.ts";
import { addSums } from "../../src/journal/totals.ts";
import { byImportance, groupedActions, headline, totals } from "../../src/report/daily.ts";
import { comingDay, pastDay } from "../../src/report/day-sentences.ts";
import { fleetText } from "../../src/report/fleet-text.ts";
import { reportMessage } from "../../src/report/slack/report-message.ts";
import { DAY_MS, HOUR_MS } from "../../src/time.ts";
import { memoryStore, recordTick, steadyDemand } from "../support/journal.ts";
import { MARCH_MS, morningReport, morningReports, workingDays } from "../support/reports.ts";

const report = await morningReport({ name: "llama" });

it("gives the coming day's peak, warm-up, cost and events", () => {
  expect(comingDay(report)).toEqual([
    expect.stringMatching(/^Demand peaks at about 2\d(\.\d)? req\/s around Mon (09|1[0-7]):/),
    expect.stringMatching(/^Warming starts Mon 08:45, and [6-9] replicas are ready by Mon/),
    expect.stringMatching(/^Estimated cost of the floor: \d+(\.\d)? GPU-hours \(\d+ USD\)/),
    expect.stringContaining("6 replicas from Mon 19:00 to Mon 20:00"),
  ]);
});

it("reports yesterday as it was recorded, and last month on the first", async () => {
  const store = memoryStore();
  const hourly = { ...report.target, intervalMs: HOUR_MS };
  const result = { basis: { expected: 5, upper: 10, coldStartSeconds: 600 } };
  for (const hour of range(-30, -5))
    await recordTick(store, hourly, MARCH_MS + hour * HOUR_MS, { demand: workingDays, result });
  const other = { name: "other", object: { ...hourly.object, name: "other" } };
  const reports = await morningReports([{ name: "llama" }, other], store);
  expect(pastDay(reports[0])).toEqual([
    "Only 18 of the day's 24 hours were recorded.",
    "Used: 54 GPU-hours (108 USD).",
    "Demand was above the ready capacity for 8 hours (44.4% of the time), so 89.6% of requests were late.",
    expect.stringContaining("(simulated)"),
    expect.stringMatching(/^Demand peaked at 2\d.* and 5 req\/s was expected/),
    "Demand stayed within the upper forecast 58% of the time.",
    "Cost of the floor: 54 GPU-hours (108 USD).",
  ]);
  expect(pastDay(reports[1])).toEqual(["The journal has no record of this day."]);
  expect(totals(reports).slice(1)).toEqual([
    expect.stringMatching(
      /^Yesterday. Used: 54 GPU-hours.*Only 75% of the day was recorded.*There is no record for other.$/,
    ),
    expect.stringMatching(/^February 2027. Used: 72 GPU-hours \(144 USD\).*Only 2% of the month was recorded.$/),
  ]);
});

it("gives no mean error for a day with no traffic", () => {
  const entries = [{ timeMs: MARCH_MS, source: "tick", expectedRps: 3, upperRps: 4 }];
  const journal = { entries, days: { "2027-03-01": addSums([{ minutes: 5 }]) } };
  const day = { fromMs: MARCH_MS, toMs: MARCH_MS + DAY_MS };
  const yesterday = yesterdayOf(report.target, steadyDemand(0, MARCH_MS, 60), journal, day);
  expect(pastDay({ ...report, yesterday })).toContain("Demand peaked at 0 req/s, and 3 req/s was expected.");
});

it("says which of the floors in a total are not set", () => {
  const watched = { ...report, name: "watched", target: { ...report.target, observe: true } };
  expect(totals([report, watched])[0]).toContain("Forewarm only observes watched, and sets no floor there.");
  expect(totals([report, report])[0]).not.toContain("observes");
});

it("reports once a problem that many targets share", () => {
  const notices = [{ code: "prometheus-unavailable" as const, message: "Down." }];
  const many = ["a", "b", "c", "d", "e", "f"].map((name) => ({ ...report, name, notices }));
  expect(groupedActions(many)).toEqual([{ names: "a, b, c, d and 2 more", message: "Down." }]);
});

it("puts first a target whose cap will limit its floor later in the day", async () => {
  const capped = await morningReport({ name: "small", maxFloor: 3 });
  expect(headline([report])).toBe("The coming day is covered for llama");
  expect(headline([report, capped])).toBe("1 of 2 targets needs action");
  expect(byImportance([report, capped])[0]).toBe(capped);
});

it("warns once, in the morning, of a pool that will be short", async () => {
  const inPoolOf = (gpus: number) =>
    morningReports(
      ["a", "b"].map((name) => ({
        name,
        events: [],
        replica: { capacityRps: 4, gpusPerReplica: 1 },
        pool: { name: "h100", gpus, spare: "free" },
      })),
    );
  const small = await inPoolOf(8);
  expect(reportMessage(small, true).text).toContain("The pool h100 will be short of GPUs.");
  expect(groupedActions(small)).toEqual([
    { names: "Pool h100", message: expect.stringMatching(/short by \d GPUs .*from Mon 08:45/) },
  ]);
  expect(headline(await inPoolOf(40))).toBe("The coming day is covered for all 2 targets");
});

it("adds up a pool's GPUs at each tick, and not each target's peak", () => {
  const pool = { name: "h100", gpus: 16 };
  const member = (name: string, busyHour: number) => ({
    ...report,
    name,
    pool,
    floor: 1,
    target: { ...report.target, pool, gpusPerReplica: 2 },
    timeline: report.timeline.map(({ timeMs }, tick) => ({
      timeMs,
      floor: Math.floor(tick / 12) === busyHour ? 5 : 1,
    })),
  });
  const text = fleetText([member("day", 3), member("night", 15)], picocolors.createColors(false));
  expect(text).toMatch(
    /night +h100 +resting +1 +2 +10 +56 +112 USD\n +Pool h100 \(16 GPUs\) +2 +4 +12 +112 +224 USD\n +Total/,
  );
});
