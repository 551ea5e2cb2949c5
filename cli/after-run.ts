import { messageOf } from "../src/errors.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import type { Configured } from "./configured.ts";
import { slackFromEnvironment, urlVariable } from "./environment.ts";
import { log } from "./log.ts";

// The floors are set by now, so whatever fails here is logged and changes no exit code.

export function warnOfAlerts(error: unknown): void {
  log.warn(`Alerts were not sent: ${messageOf(error)}`);
}

export async function sendAlerts(
  { config, services, targets }: Configured,
  results: TargetResult[],
  nowMs: number,
  listedWhole: TargetConfig[],
): Promise<void> {
  try {
    const slack = slackFromEnvironment(config);
    if (!slack) return;
    const { noteAlerts, postAlerts } = await import("../src/notify/alerts.ts");
    await noteAlerts(services.store, targets, results, nowMs, listedWhole);
    await postAlerts({ ...services, slack });
  } catch (error) {
    warnOfAlerts(error);
  }
}

export async function pushMetrics(
  targets: TargetConfig[],
  results: TargetResult[],
  nowMs: number,
  listedWhole: TargetConfig[],
): Promise<void> {
  try {
    const url = urlVariable("PUSHGATEWAY_URL", "http", "https");
    if (!url) return;
    const [{ push }, { snapshotOf }] = await Promise.all([
      import("../src/metrics/push.ts"),
      import("../src/metrics/snapshot.ts"),
    ]);
    await push(url, [
      ...results.map((result, index) => snapshotOf(targets[index]!, result, nowMs)),
      ...listedWhole.map(({ name }) => ({ target: name, status: "ok" as const, problem: "none", values: {} })),
    ]);
  } catch (error) {
    log.warn(`Metrics were not pushed: ${messageOf(error).slice(0, 200)}. Check PUSHGATEWAY_URL.`);
  }
}
