import { reportRange } from "../../jobs/report-range.ts";
import { parseMoment, type ValueKind } from "../../src/config/values.ts";
import { UsageError } from "../../src/errors.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import type { DateRange } from "../../src/journal/range.ts";
import { rangeCsv, rangeJson } from "../../src/report/range-data.ts";
import { rangeText } from "../../src/report/range-text.ts";
import { DAY_MS } from "../../src/time.ts";
import { localDate } from "../../src/wording.ts";
import { loadFleet } from "../configured.ts";
import { readFlag } from "../flags.ts";
import type { CommonOptions } from "../options.ts";
import { colors, exitCodeFor, print, printJson } from "../output.ts";

export interface ReportOptions extends CommonOptions {
  from?: string;
  to?: string;
  csv?: string;
  html?: string;
  dryRun?: boolean;
  force?: boolean;
}

const MAX_DAYS = 731;
const date: ValueKind<string> = {
  expected: "a date with the year first and no time, such as 2027-03-01",
  parse: (text) => (text.includes(":") ? undefined : (parseMoment(text, "utc")?.toISODate() ?? undefined)),
};

/** Days after today are left out. */
function readRange(fromText: string, toText: string | undefined, today: string): DateRange {
  const [from, wanted] = [readFlag("--from", fromText, date)!, readFlag("--to", toText, date) ?? today];
  if (from > today) throw new UsageError(`--from: ${from} is in the future. Today is ${today}.`);
  if (from > wanted) throw new UsageError(`--from ${from} is after --to ${wanted}. Swap them.`);
  const to = wanted > today ? today : wanted;
  if (Date.parse(to) - Date.parse(from) >= MAX_DAYS * DAY_MS) {
    throw new UsageError(
      "A range can be two years at most, and the journal keeps thirteen months. Set a later --from.",
    );
  }
  return { from, to };
}

export async function rangeCommand(from: string, options: ReportOptions): Promise<number> {
  const { to, csv, html, json, details = false } = options;
  if (options.dryRun || options.force) {
    throw new UsageError("A report with --from is never posted to Slack. Leave out --dry-run and --force.");
  }
  const { config, services, targets } = await loadFleet(options);
  const timezone = targets.length === 1 ? targets[0]!.timezone : config.timezone;
  const nowMs = Date.now();
  const range = readRange(from, to, localDate(nowMs, timezone));
  const report = await reportRange(services, targets, { ...range, timezone, withCharts: html !== undefined }, nowMs);
  if (csv) writeTextFile(csv, rangeCsv(report));
  if (html) writeTextFile(html, (await import("../../src/report/html/range-page.ts")).rangePage(report));
  if (json) printJson(rangeJson(report));
  else print(rangeText(report, details, colors));
  return exitCodeFor(report.failures);
}
