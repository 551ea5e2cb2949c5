import { shortagesAhead } from "../src/pool/shortage.ts";
import { type DayReport, isPlanned, type Reported } from "../src/report/daily.ts";
import { fleetText } from "../src/report/fleet-text.ts";
import { planJson } from "../src/report/plan-json.ts";
import type { Colors } from "../src/report/terminal.ts";
import type { CommonOptions } from "./options.ts";
import { colors, exitCodeFor, print, printResults } from "./output.ts";

/** Several targets are shown in one table, and in full only with --details. Returns the exit code. */
export function printPlans(
  reports: readonly Reported[],
  options: CommonOptions,
  text: (report: DayReport, colors: Colors) => string,
): number {
  const view = { isDone: isPlanned, text, json: planJson };
  if (options.json) return printResults(reports, options, view);
  if (reports.length <= 1) {
    for (const { message } of shortagesAhead(reports.filter(isPlanned)))
      print(`${colors.yellow("pool-short")}: ${message}`);
    return printResults(reports, options, view);
  }
  print(fleetText(reports, colors));
  print(options.details ? "" : colors.dim("  Add --details to see each target in full."));
  return options.details ? printResults(reports, options, view) : exitCodeFor(reports);
}
