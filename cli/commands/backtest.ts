import { backtest } from "../../jobs/backtest.ts";
import { isBacktest } from "../../src/backtest/fleet.ts";
import type { HpaOverrides } from "../../src/backtest/read-hpa.ts";
import * as values from "../../src/config/values.ts";
import { UsageError } from "../../src/errors.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { floorsCsv } from "../../src/report/backtest-floors.ts";
import { fleetJson } from "../../src/report/backtest-json.ts";
import { fleetText } from "../../src/report/backtest-text.ts";
import { readFlag, readTimeFlag } from "../flags.ts";
import { refuseOverwrite, type SourceOptions } from "../options.ts";
import { colors, exitCodeFor, print, printJson } from "../output.ts";
import { progressBar } from "../progress.ts";
import { openSource } from "../source.ts";

interface BacktestOptions extends SourceOptions {
  from?: string;
  floors?: string;
  hpaKind?: HpaOverrides["kind"] | "utilization";
  hpaTarget?: string;
  hpaWindow?: string;
}

function hpaFlags({ hpaKind, hpaTarget, hpaWindow }: BacktestOptions): HpaOverrides {
  return {
    kind: hpaKind === "utilization" ? "utilisation" : hpaKind,
    threshold: readFlag("--hpa-target", hpaTarget, values.utilisation),
    scaleDownWindowMs: readFlag("--hpa-window", hpaWindow, values.upToTwoHours),
  };
}

export async function backtestCommand(options: BacktestOptions): Promise<number> {
  refuseOverwrite(options, options.floors, options.html);
  const hpa = hpaFlags(options);
  const { services, targets, fleet, nowMs } = await openSource(options);
  const fromMs = readTimeFlag("--from", options.from, targets[0]?.timezone ?? "UTC");
  const progress = await progressBar();
  const outcome = await backtest(services, targets, { fromMs, hpa, fleet, onProgress: progress.update }, nowMs);
  progress.stop();

  const { results } = outcome;
  const done = results.filter(isBacktest);
  const [first] = results;
  // If no target can be replayed from a file, the flags or the config are wrong.
  if (options.history && done.length === 0 && first && !isBacktest(first)) throw new UsageError(first.message);
  if (options.floors && done.length > 0) writeTextFile(options.floors, floorsCsv(results));
  if (options.html) {
    const { backtestPage } = await import("../../src/report/html/backtest-page.ts");
    writeTextFile(options.html, backtestPage(outcome));
  }
  if (options.json) printJson(fleetJson(outcome));
  else print(fleetText(outcome, colors, options));
  return exitCodeFor(results);
}
