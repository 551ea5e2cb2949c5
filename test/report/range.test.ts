import Papa from "papaparse";
import picocolors from "picocolors";
import { expect, it } from "vitest";
import { rangeCsv, rangeJson } from "../../src/report/range-data.ts";
import { rangeText } from "../../src/report/range-text.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { recordedRange } from "../support/reports.ts";

// Demand needs two replicas all day, and three run. `big` had a minimum of five before, and the others had one.
const pool = { name: "h100", gpus: 16, spare: "free" };
const report = await recordedRange([
  { name: "big", namespace: "chat", pool, gpuHourPrice: 2, minimum: 5 },
  { name: "small", namespace: "chat", gpuHourPrice: 1 },
  { name: "watched", namespace: "search", pool, observe: true },
]);
const textOf = (shown, details = false) => rangeText(shown, details, picocolors.createColors(false));

it("adds up each target, namespace and pool, and shows a negative saving", () => {
  const text = textOf(report);
  expect(text).toMatch(/big +24 +72 +144 USD +0% +0% +0% +48 +96 USD\n/);
  expect(text).toMatch(/small +24 +72 +72 USD +0% +0% +0% +-24 +-24 USD\n/);
  expect(text).toMatch(/watched +24 +72 +- +0% +0% +- +- +-\n/);
  expect(text).toMatch(/Namespace chat +48 +144 +216 USD +0% +0% +0% +24 +72 USD\n/);
  expect(text).toMatch(/Pool h100 +48 +144 +144 USD +0% +0% +0% +48 +96 USD\n/);
  expect(text).toMatch(/Total +72 +216 +216 USD/);
  expect(textOf({ ...report, targets: [report.targets[1]] })).toContain(
    "Extra cost against the earlier set-up (simulated): 24 GPU-hours (24 USD).",
  );
});

it("says that the GPU-hours of a warm pool do not change the bill", () => {
  const [, small] = report.targets;
  const warm = { ...small, config: { ...small.config, pool: { ...pool, spare: "warm" } } };
  expect(textOf({ ...report, targets: [warm] })).toContain("but your bill does not");
  expect(textOf(report)).not.toContain("your bill");
});

it("says what the totals leave out", () => {
  const text = textOf(report);
  expect(text).toContain("This comparison covers 48 of the 72 recorded hours.");
  expect(text).toContain("Costs leave out watched.");
  expect(text).toContain("Costs leave out 72 GPU-hours that have no gpuHourPrice.");
  expect(text).toContain("No record for big, small, watched on 2027-02-27 to 2027-02-28, 2027-03-02.");
  expect(text).not.toMatch(/2027-03-01 +24/);
  expect(textOf(report, true)).toMatch(/2027-02-28 +no record.*\n +2027-03-01 +24 +72/);
  expect(rangeJson(report).targets[0].days[0]).toMatchObject({ recordedHours: 0, gpuHours: null, simulated: null });
});

it("gives no saving in money if only an observed target has a price", async () => {
  const mixed = await recordedRange([
    { name: "unpriced", namespace: "chat", minimum: 5 },
    { name: "watched", namespace: "chat", gpuHourPrice: 1, observe: true },
  ]);
  expect(rangeJson(mixed).total.simulated).toMatchObject({ savedGpuHours: expect.closeTo(48), savedCost: null });
});

it("keeps names as text in a spreadsheet, and negative numbers as numbers", () => {
  const names = ['=HYPERLINK("x")', "@sum", "1e5", "3-1", "7b-chat"];
  const csv = rangeCsv({ ...report, targets: names.map((name) => ({ ...report.targets[1], name })) });
  const rows = Papa.parse(csv, { header: true }).data.filter(({ date }) => date === "2027-03-01");
  expect(rows.map(({ target }) => target)).toEqual(['\'=HYPERLINK("x")', "'@sum", "'1e5", "'3-1", "7b-chat"]);
  expect(rows[0]).toMatchObject({ gpu_hours: "72", simulated_saved_cost: "-24" });
});

it.each([
  [["report", "--csv", "days.csv"], "Add --from DATE"],
  [["report", "--from", "2026-02-30"], "--from: expected a date"],
  [["report", "--from", "2026-03-02", "--to", "2026-03-01"], "is after --to"],
  [["report", "--from", "2006-03-01"], "two years at most"],
  [["why", "--at", "2999-01-01"], "is in the future"],
])("refuses %j", async (words, message) => {
  const config = scratchFile("forewarm.yaml", JSON.stringify({ targets: [{ hpa: "inference/llama" }] }));
  expect(await forewarm([...words, "--config", config])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});
