import * as values from "../../src/config/values.ts";
import { pin } from "../../jobs/pin.ts";
import { restore } from "../../jobs/restore.ts";
import { run } from "../../jobs/run.ts";
import { unpin } from "../../jobs/unpin.ts";
import { UsageError } from "../../src/errors.ts";
import type { TargetResult } from "../../src/floor/result.ts";
import { kubernetes } from "../adapters.ts";
import { pushMetrics, sendAlerts } from "../after-run.ts";
import { type Configured, configured, unconfigured } from "../configured.ts";
import { readFlag } from "../flags.ts";
import { logResult } from "../log.ts";
import type { CommonOptions } from "../options.ts";
import { printResults } from "../output.ts";

interface RestoreOptions extends CommonOptions {
  all?: boolean;
  namespace?: string;
  force?: boolean;
}

/** On a terminal the log would only repeat the results. */
function logUnlessTerminal(result: TargetResult): void {
  if (!process.stderr.isTTY) logResult(result);
}

function showResults(results: TargetResult[], options: CommonOptions): number {
  results.forEach(logUnlessTerminal);
  return printResults(results, options);
}

export async function runCommand(options: CommonOptions): Promise<number> {
  const { config, services, targets } = configured(options);
  const nowMs = Date.now();
  const results = await run(services, targets, nowMs, { onResult: logUnlessTerminal });
  const exitCode = printResults(results, options);
  await Promise.all([sendAlerts({ config, services, targets }, results, nowMs), pushMetrics(targets, results, nowMs)]);
  return exitCode;
}

export async function pinCommand(count: string | undefined, options: CommonOptions & { for: string }): Promise<number> {
  const replicas = readFlag("N", count, values.replicas);
  const lengthMs = readFlag("--for", options.for, values.pinLength)!;
  const { services, targets } = configured(options);
  if (replicas !== undefined && targets.length > 1) {
    throw new UsageError(`That would pin all ${targets.length} targets at ${replicas}. Name one with --target.`);
  }
  return showResults(await pin(services, targets, { replicas, lengthMs }, Date.now()), options);
}

export async function unpinCommand(options: CommonOptions): Promise<number> {
  const { services, targets } = configured(options);
  return showResults(await unpin(services, targets, Date.now()), options);
}

async function annotated(namespace: string | undefined): Promise<Omit<Configured, "config">> {
  const { findManaged } = await import("../../src/kubernetes/discover.ts");
  return unconfigured(await findManaged(await kubernetes(), namespace));
}

export async function restoreCommand(options: RestoreOptions): Promise<number> {
  if (options.namespace !== undefined && !options.all) throw new UsageError("--namespace applies only with --all.");
  const { services, targets } = options.all ? await annotated(options.namespace) : configured(options);
  return showResults(await restore(services, targets, { force: options.force === true }, Date.now()), options);
}
