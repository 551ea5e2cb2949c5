import { range } from "d3-array";
import { expect, it } from "vitest";
import { generateTraffic } from "../src/demo/traffic.ts";
import { sampleTime } from "../src/series.ts";
import { isoTime, MINUTE_MS } from "../src/time.ts";
import { scratchFile } from "../test/support/cli.ts";
import { hourOf } from "../test/support/traffic.ts";
import { measure } from "./measure.ts";

const DAYS = 14;

/** Two generated weeks of models that peak at different hours, in a pool of 44 GPUs for each model. */
function generatedPool(count: number) {
  const models = range(count).map((index) => {
    const peak = 4 + 10 * (index % 5);
    const shape = (local) => 1 + peak * Math.max(0, Math.sin(((hourOf(local) - (index % 14)) / 12) * Math.PI));
    const recipe = { startMs: Date.parse("2026-01-05"), days: DAYS, stepMs: MINUTE_MS, seed: index + 1, noise: 0.1 };
    return { name: `model-${index}`, gpusPerReplica: 2 ** (index % 3), series: generateTraffic({ ...recipe, shape }) };
  });
  const [{ series: first }] = models;
  const rows = Array.from(first.rates, (_, index) =>
    [isoTime(sampleTime(first, index)), ...models.map(({ series }) => series.rates[index].toFixed(3))].join(","),
  );
  const targets = models.map(({ name, gpusPerReplica }) => {
    return { name, hpa: `inference/${name}`, pool: "h100", capacity: 1, gpusPerReplica };
  });
  const config = { pools: [{ name: "h100", gpus: 44 * count, spare: "warm" }], targets };
  const header = ["timestamp", ...models.map(({ name }) => name)].join(",");
  const history = scratchFile("generated.csv", [header, ...rows].join("\n"));
  return ["--config", scratchFile("forewarm.yaml", JSON.stringify(config)), "--history", history, "--values", "rate"];
}

it("a pool on a file, at the usual size and ten times it", async () => {
  const rows = {};
  for (const count of [14, 140]) {
    const flags = generatedPool(count);
    rows[`plan, ${count} models`] = await measure(["plan", ...flags], {}, { runs: 1 });
    rows[`backtest of a week, ${count} models`] = await measure(["backtest", ...flags], {}, { runs: 1 });
  }
  console.table(rows);
  expect(Object.keys(rows)).toHaveLength(4);
});
