import * as values from "../../src/config/values.ts";
import { pin } from "../../jobs/pin.ts";
import { restore } from "../../jobs/restore.ts";
import { run } from "../../jobs/run.ts";
import { unpin } from "../../jobs/unpin.ts";
import { TargetError, UsageError } from "../../src/errors.ts";
import type { TargetResult } from "../../src/floor/result.ts";
import { defaultConfig } from "../../src/target.ts";
import { listedWhole, reportFailures } from "../../src/tick/list-targets.ts";
import { liveServices } from "../adapters.ts";
import { pushMetrics, sendAlerts } from "../after-run.ts";
import { type Configured, loadFleet } from "../configured.ts";
import { EXIT } from "../exit-codes.ts";
import { readFlag } from "../flags.ts";
import { log, logResult } from "../log.ts";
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
  const { config, services, targets, fleet } = await loadFleet(options);
  const nowMs = Date.now();
  const results = await run(services, targets, nowMs, { fleet, onResult: logUnlessTerminal });
  const exitCode = printResults(results, options);
  const listed = listedWhole(config, fleet);
  await Promise.all([
    sendAlerts({ config, services, targets }, results, nowMs, listed),
    pushMetrics(targets, results, nowMs, listed),
    reportFailures(services.cluster, targets, results, nowMs),
  ]);
  const isAllWrong = results.length > 0 && results.every(({ reason }) => reason === "bad-config");
  return isAllWrong ? EXIT.usage : exitCode;
}

export async function pinCommand(
  count: string | undefined,
  options: CommonOptions & { for: string; reason?: string; force?: boolean },
): Promise<number> {
  const replicas = readFlag("N", count, values.replicas);
  const reason = readFlag("--reason", options.reason, values.oneLine);
  const lengthMs = readFlag("--for", options.for, values.pinLength)!;
  const { services, targets } = await loadFleet(options);
  if (replicas !== undefined && targets.length > 1) {
    throw new UsageError(`That would pin all ${targets.length} targets at ${replicas}. Name one with --target.`);
  }
  return showResults(
    await pin(services, targets, { replicas, lengthMs, reason, force: options.force }, Date.now()),
    options,
  );
}

export async function unpinCommand(options: CommonOptions): Promise<number> {
  const { services, targets } = await loadFleet(options);
  return showResults(await unpin(services, targets, Date.now()), options);
}

async function managed(namespace: string | undefined): Promise<Pick<Configured, "services" | "targets">> {
  const services = liveServices({});
  const { autoscalers, failures } = await services.cluster.list(namespace);
  const [failure] = failures;
  if (failure && autoscalers.length === 0) throw new TargetError(failure.code, failure.message);
  for (const { message } of failures) log.warn(`Objects of one kind were not checked. ${message}`);
  const objects = autoscalers.filter(({ isManaged }) => isManaged).map(({ reference }) => reference);
  return {
    services,
    targets: objects.map((object) => ({ ...defaultConfig(`${object.namespace}/${object.name}`), object })),
  };
}

export async function restoreCommand(options: RestoreOptions): Promise<number> {
  if (options.namespace !== undefined && !options.all) throw new UsageError("--namespace applies only with --all.");
  const { services, targets } = options.all ? await managed(options.namespace) : await loadFleet(options);
  return showResults(await restore(services, targets, { force: options.force === true }, Date.now()), options);
}
