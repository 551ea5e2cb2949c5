import { report } from "../../jobs/report.ts";
import { UsageError } from "../../src/errors.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { postReport } from "../../src/notify/daily-report.ts";
import { dailyText } from "../../src/report/daily-text.ts";
import { byImportance } from "../../src/report/daily.ts";
import { reportMessage } from "../../src/report/slack/report-message.ts";
import { localDate } from "../../src/wording.ts";
import { loadFleet } from "../configured.ts";
import { slackFromEnvironment } from "../environment.ts";
import { log } from "../log.ts";
import { refuseOverwrite } from "../options.ts";
import { exitCodeFor, printJson } from "../output.ts";
import { printPlans } from "../print-plans.ts";
import { rangeCommand, type ReportOptions } from "./report-range.ts";

export async function reportCommand(options: ReportOptions): Promise<number> {
  const { from, to, csv, html, dryRun, force } = options;
  refuseOverwrite(options, html, csv);
  if (from !== undefined) return rangeCommand(from, options);
  if (to !== undefined || csv !== undefined) throw new UsageError("--to and --csv need a first day. Add --from DATE.");
  const { config, services, targets, fleet } = await loadFleet(options);
  const slack = html || dryRun ? undefined : slackFromEnvironment(config);
  const nowMs = Date.now();
  const reports = await report(services, targets, nowMs, { fleet });
  if (html) writeTextFile(html, (await import("../../src/report/html/day-page.ts")).dayPage(reports));
  if (dryRun) {
    printJson(reportMessage(reports, true));
    return exitCodeFor(reports);
  }
  const exitCode = printPlans(byImportance(reports), options, dailyText);
  if (slack)
    log.info(await postReport({ ...services, slack }, reports, { date: localDate(nowMs, config.timezone), force }));
  return exitCode;
}
