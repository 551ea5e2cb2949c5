import { postReport } from "../../src/notify/daily-report.ts";
import { report } from "../../jobs/report.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { dailyText } from "../../src/report/daily-text.ts";
import { byImportance, isPlanned } from "../../src/report/daily.ts";
import { planJson } from "../../src/report/plan-json.ts";
import { reportMessage } from "../../src/report/slack/report-message.ts";
import { localDate } from "../../src/wording.ts";
import { configured } from "../configured.ts";
import { slackFromEnvironment } from "../environment.ts";
import { log } from "../log.ts";
import { type CommonOptions, refuseOverwrite } from "../options.ts";
import { exitCodeFor, printJson, printResults } from "../output.ts";

interface ReportOptions extends CommonOptions {
  html?: string;
  dryRun?: boolean;
  force?: boolean;
}

export async function reportCommand(options: ReportOptions): Promise<number> {
  const { html, dryRun, force } = options;
  refuseOverwrite(options, html);
  const { config, services, targets } = configured(options);
  const slack = html || dryRun ? undefined : slackFromEnvironment(config);
  const nowMs = Date.now();
  const reports = await report(services, targets, nowMs);
  if (html) writeTextFile(html, (await import("../../src/report/html/day-page.ts")).dayPage(reports));
  if (dryRun) {
    printJson(reportMessage(reports, true));
    return exitCodeFor(reports);
  }
  const exitCode = printResults(byImportance(reports), options, { isDone: isPlanned, text: dailyText, json: planJson });
  if (slack)
    log.info(await postReport({ ...services, slack }, reports, { date: localDate(nowMs, config.timezone), force }));
  return exitCode;
}
