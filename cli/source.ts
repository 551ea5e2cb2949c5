import { existsSync } from "node:fs";
import { parse } from "node:path";
import * as values from "../src/config/values.ts";
import { UsageError } from "../src/errors.ts";
import { sampleTime, type Series } from "../src/series.ts";
import type { FileHints } from "../src/sources/file/contract.ts";
import type { History } from "../src/sources/samples.ts";
import { memorySource } from "../src/sources/source.ts";
import { defaultConfig, type TargetConfig } from "../src/target.ts";
import type { ReadingServices } from "../src/tick/services.ts";
import { readFlag } from "./flags.ts";
import { DEFAULT_CONFIG, type SourceOptions } from "./options.ts";

/** Where `plan` and `backtest` get their targets and history. */
export interface Source {
  services: ReadingServices;
  targets: TargetConfig[];
  /** Every target of the config, including those that `--target` leaves out. */
  fleet: TargetConfig[];
  /** The present or, for a file, its last row. */
  nowMs: number;
  fileSeries?: Series;
}

function withFlags(target: TargetConfig, options: SourceOptions): TargetConfig {
  return {
    ...target,
    replica: {
      capacityRps: readFlag("--capacity", options.capacity, values.capacity) ?? target.replica.capacityRps,
      coldStartMs: readFlag("--cold-start", options.coldStart, values.upToTwoHours) ?? target.replica.coldStartMs,
      gpusPerReplica: readFlag("--gpus", options.gpus, values.amount) ?? target.replica.gpusPerReplica,
    },
    gpuHourPrice: readFlag("--price", options.price, values.amount) ?? target.gpuHourPrice,
    intervalMs: readFlag("--interval", options.interval, values.interval) ?? target.intervalMs,
    timezone: readFlag("--timezone", options.timezone, values.timezone) ?? target.timezone,
    coverage: readFlag("--coverage", options.coverage, values.coverage) ?? target.coverage,
  };
}

/** A config that is merely in the folder is used only when the flags are not enough. */
async function configsForFile(
  file: string,
  { config, target, capacity }: SourceOptions,
): Promise<Pick<Source, "targets" | "fleet">> {
  const wantsConfig = config ?? target ?? (capacity === undefined && existsSync(DEFAULT_CONFIG));
  if (!wantsConfig) return { targets: [defaultConfig(parse(file).name)], fleet: [] };
  const { loadConfig, selectTargets } = await import("../src/config/load.ts");
  const loaded = loadConfig(config ?? DEFAULT_CONFIG);
  return { targets: selectTargets(loaded.targets, target), fleet: loaded.targets };
}

/** Each target reads the column that is named after it. A single target may also read a file that has no such column. */
async function readHistories(
  file: string,
  hints: FileHints,
  targets: TargetConfig[],
  mayBeNamed: boolean,
): Promise<Map<string, History>> {
  const { readHistoryColumns, readHistoryFile } = await import("../src/sources/file/file.ts");
  const names = targets.map(({ name }) => name);
  const isChosen = hints.column !== undefined || hints.sum === true;
  const histories = mayBeNamed && !isChosen ? readHistoryColumns(file, names, hints) : new Map<string, History>();
  const missing = names.filter((name) => !histories.has(name));
  if (missing.length === 0) return histories;
  if (names.length === 1) return new Map([[names[0]!, readHistoryFile(file, hints)]]);
  throw new UsageError(
    `${file} has no column named ${missing.slice(0, 10).join(", ")}. Give each target a column with its name, or choose one target with --target.`,
  );
}

async function fromFile(file: string, options: SourceOptions): Promise<Source> {
  const configs = await configsForFile(file, options);
  const targets = configs.targets.map((target) => withFlags(target, options));
  const [first] = targets;
  const unsized = targets.find(({ replica }) => replica.capacityRps === undefined);
  if (!first || unsized) {
    throw new UsageError(
      `--capacity is missing: give the requests a second that one replica${targets.length > 1 ? ` of ${unsized!.name}` : ""} serves well, such as 4.`,
    );
  }
  const histories = await readHistories(
    file,
    { ...options, timezone: first.timezone },
    targets,
    configs.fleet.length > 0,
  );
  const { series } = histories.get(first.name)!;
  const nowMs = sampleTime(series, series.rates.length - 1);
  return { services: { source: memorySource(histories) }, targets, fleet: configs.fleet, nowMs, fileSeries: series };
}

export async function openSource(options: SourceOptions): Promise<Source> {
  if (options.history !== undefined) return fromFile(options.history, options);
  const { loadFleet } = await import("./configured.ts");
  const { services, targets, fleet } = await loadFleet(options, "strict");
  return {
    services,
    targets: targets.map((target) => withFlags(target, options)),
    fleet,
    nowMs: Date.now(),
  };
}
