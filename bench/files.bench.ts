import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { generateTraffic } from "../src/demo/traffic.ts";
import { MINUTE_MS } from "../src/time.ts";
import { ROOT, scratchFile } from "../test/support/cli.ts";
import { hourOf, toCsv } from "../test/support/traffic.ts";
import { measure, round } from "./measure.ts";

function generated(days: number, stepMs = MINUTE_MS) {
  const shape = (local) =>
    8 + (local.weekday > 5 ? 10 : 60) * Math.max(0, Math.sin(((hourOf(local) - 7) / 13) * Math.PI));
  return scratchFile(
    "generated.csv",
    toCsv(generateTraffic({ startMs: Date.parse("2026-01-05"), days, stepMs, shape, noise: 0.15 })),
  );
}

/** BENCH_TRACE names a CSV to use instead. BENCH_PEERS is a command that takes it and prints "library seconds" lines. */
it("one fit and a 24-hour forecast, beside other libraries", async () => {
  const trace = process.env.BENCH_TRACE ?? generated(27, 5 * MINUTE_MS);
  const ours = Number((await execa(process.execPath, [join(ROOT, "bench/warm-fit.mjs"), trace])).stdout);
  const whole = await measure(["plan", "--history", trace, "--capacity", "4"], {}, { runs: 5 });
  const peers = process.env.BENCH_PEERS
    ? (await execa("sh", ["-c", `${process.env.BENCH_PEERS} "$0"`, trace])).stdout.split("\n")
    : [];
  const rows = [
    ["forewarm, warm", ours],
    ["forewarm plan, whole process", whole.seconds],
    ...peers.map((line) => line.split(" ")),
  ];
  console.table(
    Object.fromEntries(
      rows.map(([name, seconds]) => [name, { seconds: round(Number(seconds)), ratio: round(Number(seconds) / ours) }]),
    ),
  );
  expect(ours).toBeGreaterThan(0);
});

it("commands on files, at the usual size and ten times it", async () => {
  const rows = { "--help": await measure(["--help"]), demo: await measure(["demo"]) };
  for (const days of [27, 270]) {
    const flags = ["--history", generated(days), "--capacity", "4"];
    for (const words of [
      ["plan"],
      ["backtest"],
      ["plan", "--html", "page.html"],
      ["backtest", "--html", "page.html"],
    ]) {
      rows[`${words.slice(0, 2).join(" ")}, ${days} days`] = await measure(
        [...words, ...flags],
        {},
        { runs: days > 27 ? 1 : 3 },
      );
    }
  }
  console.table(rows);
  expect(Object.keys(rows)).toHaveLength(10);
});
