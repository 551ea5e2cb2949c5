import { backtest } from "../../jobs/backtest.ts";
import type { Trial } from "../../src/backtest/compare.ts";
import type { Backtest } from "../../src/backtest/result.ts";
import * as values from "../../src/config/values.ts";
import { UsageError } from "../../src/errors.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { backtestText } from "../../src/report/backtest-text.ts";
import { cost, gpuHours } from "../../src/report/cost.ts";
import type { HpaModel } from "../../src/backtest/simulated-hpa.ts";
import { isoTime, SECOND_MS } from "../../src/time.ts";
import { readFlag, readTimeFlag } from "../flags.ts";
import { refuseOverwrite, type SourceOptions } from "../options.ts";
import { printResults } from "../output.ts";
import { progressBar } from "../progress.ts";
import { openSource } from "../source.ts";

interface BacktestOptions extends SourceOptions {
  from?: string;
  floors?: string;
  hpaKind?: HpaModel["kind"] | "utilization";
  hpaTarget?: string;
  hpaWindow?: string;
}

function toJson({ name, status, notices, verdict, range, hpa, target, outcomes, trades }: Backtest): object {
  const priced = (trial: Trial): object => ({
    ...trial,
    gpuHours: gpuHours(target, trial.replicaHours),
    cost: cost(target, trial.replicaHours) ?? null,
  });
  return {
    name,
    status,
    notices,
    verdict,
    from: isoTime(range.fromMs),
    to: isoTime(range.toMs),
    hpa: { kind: hpa.kind, target: hpa.target, scaleDownSeconds: hpa.scaleDownWindowMs / SECOND_MS },
    policies: outcomes.map(({ policy, changesPerDay, present, tuned }) => ({
      policy,
      changesPerDay,
      present: priced(present),
      tuned: priced(tuned),
    })),
    coverages: trades.map(priced),
  };
}

function floorsCsv({ outcomes, ticksMs }: Backtest): string {
  const { floors } = outcomes.find(({ policy }) => policy === "forewarm")!;
  return `timestamp,minReplicas\n${ticksMs.map((tickMs, tick) => `${isoTime(tickMs)},${floors[tick]}\n`).join("")}`;
}

export async function backtestCommand(options: BacktestOptions): Promise<number> {
  refuseOverwrite(options, options.floors, options.html);
  const { services, targets, nowMs } = await openSource(options);
  if (options.floors && targets.length !== 1) throw new UsageError("--floors holds one target. Name it with --target.");
  const hpa = {
    kind: options.hpaKind === "utilization" ? ("utilisation" as const) : options.hpaKind,
    target: readFlag("--hpa-target", options.hpaTarget, values.utilisation),
    scaleDownWindowMs: readFlag("--hpa-window", options.hpaWindow, values.upToTwoHours),
  };
  const fromMs = readTimeFlag("--from", options.from, targets[0]?.timezone ?? "UTC");
  const progress = await progressBar();
  const results = await backtest(services, targets, { fromMs, hpa, onProgress: progress.update }, nowMs);
  progress.stop();
  const [first] = results;
  // With a file, nothing can be wrong but the flags.
  if (options.history && first && "message" in first) throw new UsageError(first.message);

  const done = results.filter((result) => "verdict" in result);
  if (options.floors && done[0]) writeTextFile(options.floors, floorsCsv(done[0]));
  if (options.html)
    writeTextFile(options.html, (await import("../../src/report/html/backtest-page.ts")).backtestPage(results));
  return printResults(results, options, { isDone: (result) => "verdict" in result, text: backtestText, json: toJson });
}
