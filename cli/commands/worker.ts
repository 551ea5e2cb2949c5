import { once } from "node:events";
import * as values from "../../src/config/values.ts";
import { report } from "../../jobs/report.ts";
import { type AfterRun, alertsJob, reportJob, tickJobs } from "../../jobs/worker.ts";
import { messageOf, UsageError } from "../../src/errors.ts";
import { failureCounter, serveMetrics } from "../../src/metrics/server.ts";
import { snapshotOf } from "../../src/metrics/snapshot.ts";
import { noteAlerts, postAlerts } from "../../src/notify/alerts.ts";
import { postReport } from "../../src/notify/daily-report.ts";
import { connectQueue } from "../../src/queue/queue.ts";
import { dailyPattern, type Recurring } from "../../src/queue/schedulers.ts";
import type { Slack } from "../../src/slack/client.ts";
import { listTargets } from "../../src/tick/list-targets.ts";
import { counted, localDate } from "../../src/wording.ts";
import { kubernetes } from "../adapters.ts";
import { warnOfAlerts } from "../after-run.ts";
import { type Configured, configured, requirePrometheus } from "../configured.ts";
import { queueName, slackFromEnvironment, urlVariable } from "../environment.ts";
import { EXIT } from "../exit-codes.ts";
import { readFlag } from "../flags.ts";
import { log, logResult } from "../log.ts";
import { type CommonOptions, DEFAULT_CONFIG } from "../options.ts";

function dailyReport({ config, services }: Configured, slack: Slack): Recurring {
  return reportJob(dailyPattern(config.reportAtMinute), config.timezone, async (nowMs) => {
    try {
      const targets = await listTargets(services.cluster, config);
      log.info(
        await postReport({ ...services, slack }, await report(services, targets, nowMs), {
          date: localDate(nowMs, config.timezone),
        }),
      );
    } catch (error) {
      log.error(`The report was not posted: ${messageOf(error)}`);
      throw error;
    }
  });
}

/** Works until SIGTERM or SIGINT. */
async function work(setup: Configured, listen: string): Promise<void> {
  const { config, services, targets } = setup;
  const address = readFlag("--listen", listen, values.address)!;
  const redisUrl = urlVariable("REDIS_URL", "redis", "rediss");
  if (!redisUrl)
    throw new UsageError("The worker needs REDIS_URL, such as redis://redis:6379. Without Redis, use `forewarm run`.");
  const slack = slackFromEnvironment(config);
  const stopped = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  await kubernetes();

  const queue = connectQueue({ redisUrl, name: queueName(), now: Date.now, warn: (message) => log.warn(message) });
  const failures = failureCounter();
  const afterRun: AfterRun = async (ticked, results, nowMs, listedWhole) => {
    const shared = results.map((result, index) => {
      logResult(result);
      const snapshot = snapshotOf(ticked[index]!, result, nowMs);
      if (result.status === "failed") failures.inc({ target: result.name, reason: snapshot.problem });
      return queue.share(snapshot);
    });
    await Promise.all([
      ...shared,
      slack && noteAlerts(services.store, ticked, results, nowMs, listedWhole).catch(warnOfAlerts),
    ]);
  };
  queue.start([
    ...tickJobs(services, config, afterRun),
    ...(slack
      ? [
          dailyReport(setup, slack),
          alertsJob(config.intervalMs, () => postAlerts({ ...services, slack }).catch(warnOfAlerts)),
        ]
      : []),
  ]);
  // Redis keeps the last figures of targets that are gone.
  const snapshots = async () => {
    const [all, present] = await Promise.all([queue.shared(), listTargets(services.cluster, config)]);
    return all.filter((snapshot) => present.some(({ name }) => name === snapshot.target));
  };
  try {
    const server = await serveMetrics(address, { snapshots, isReady: () => queue.isReady() }, failures).catch(
      (error: unknown) => {
        throw new UsageError(`--listen: ${messageOf(error)}. Choose another address.`);
      },
    );
    log.info(
      `Working on ${counted(targets.length, "target")} and ${counted(config.discover.length, "namespace")} to discover in. Metrics are at ${listen}.`,
    );
    await stopped;
    server.close().closeAllConnections();
  } finally {
    await queue.close();
  }
}

export async function workerCommand(options: CommonOptions & { listen: string }): Promise<number> {
  const setup = configured(options);
  requirePrometheus(setup.config, setup.targets, options.config ?? DEFAULT_CONFIG);
  await work(setup, options.listen);
  return EXIT.done;
}
