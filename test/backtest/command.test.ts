import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { forewarm, scratchFile } from "../support/cli.ts";
import { toCsv } from "../support/traffic.ts";
import { rushes, trafficOf } from "./support.ts";

const csv = toCsv(trafficOf(rushes));
const file = scratchFile("traffic.csv", csv);
const flags = ["--history", file, "--capacity", "4"];
const linesOf = (path: string) => readFileSync(path, "utf8").trim().split("\n");

it("writes the floors that plan gives too, in a fresh process on a file that ends at that tick", async () => {
  const out = scratchFile("floors.csv", "");
  const more = ["--from", "2027-01-12", "--floors", out, "--price", "2", "--gpus", "4", "--json"];
  const [{ policies, coverages }] = JSON.parse((await forewarm(["backtest", ...flags, ...more])).stdout).targets;
  expect(policies[0]).toMatchObject({ policy: "hpa-alone", present: { cost: 8 * policies[0].present.replicaHours } });
  expect(coverages.map(({ coverage }) => coverage)).toEqual([0.8, 0.9, 0.95, 0.99]);
  const [head, ...rows] = linesOf(out);
  expect([head, rows.length]).toEqual(["timestamp,minReplicas", 2 * 288 + 1]);
  for (const row of rows.filter((_, index) => index % 171 === 70)) {
    const [time, floor] = row.split(",");
    const cut = scratchFile("cut.csv", csv.slice(0, csv.indexOf("\n", csv.indexOf(time!))));
    const planned = await forewarm(["plan", "--history", cut, "--capacity", "4", "--at", time!, "--json"]);
    expect(JSON.parse(planned.stdout).targets[0].floor).toBe(Number(floor));
  }
});

it("does not overwrite its input, or replay a time that the history does not have", async () => {
  expect(await forewarm(["backtest", ...flags, "--floors", file])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("overwrite"),
  });
  expect((await forewarm(["backtest", ...flags, "--from", "2028-01-01"])).stderr).toContain("Set --from inside it");
});

it("replays a column for each target, in a pool or not, and writes a column of floors for each", async () => {
  const short = toCsv(trafficOf(rushes, { days: 3 }))
    .trim()
    .split("\n")
    .slice(1);
  const rows = short.map((row) => `${row},${row.split(",")[1] / 2},1`);
  const history = scratchFile("fleet.csv", ["timestamp,large,small,quiet", ...rows].join("\n"));
  const target = (name, pool) => ({ name, hpa: `models/${name}`, capacity: 4, gpusPerReplica: 2, pool });
  const targets = [target("large", "h100"), target("quiet"), target("small", "h100")];
  const config = scratchFile(
    "fleet.yaml",
    JSON.stringify({ pools: [{ name: "h100", gpus: 70, spare: "warm" }], targets }),
  );
  const [out, page] = [scratchFile("floors.csv", ""), scratchFile("page.html", "")];
  const inputs = ["--config", config, "--history", history, "--values", "rate", "--hpa-target", "1"];
  const { stdout } = await forewarm(["backtest", ...inputs, "--floors", out, "--html", page, "--json"]);
  const printed = JSON.parse(stdout);
  expect(printed.pools).toMatchObject([{ name: "h100", gpus: 70, targets: ["large", "small"] }]);
  const todaysHours = printed.targets.reduce((sum, { policies }) => sum + policies[0].present.gpuHours, 0);
  expect(printed.total.today.gpuHours).toBeCloseTo(todaysHours);
  const [head, ...floors] = linesOf(out).map((line) => line.split(","));
  expect(head).toEqual(["timestamp", "large", "quiet", "small"]);
  expect(floors.filter(([, large, , small]) => !(large >= 1 && small >= 1 && 2 * large + 2 * small <= 70))).toEqual([]);
  expect(readFileSync(page, "utf8")).toContain("Pool: 70 GPUs");
});
