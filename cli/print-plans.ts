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
  if (reports.length > 1 && !options.json) {
    print(
      `${fleetText(reports, colors)}\n${options.details ? "" : colors.dim("  Add --details to see each target in full.")}`,
    );
    if (!options.details) return exitCodeFor(reports);
  }
  return printResults(reports, options, { isDone: isPlanned, text, json: planJson });
}
