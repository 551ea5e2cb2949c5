import { groupedActions, headline, type Reported, totals } from "./daily.ts";
import { fleetTable } from "./fleet.ts";
import { type Colors, indented, reportTable } from "./terminal.ts";

/** How `plan` and `report` open when there are several targets. */
export function fleetText(reports: readonly Reported[], colors: Colors): string {
  const actions = groupedActions(reports).map(({ names, message }) => `${colors.yellow(names)}: ${message}`);
  return [
    colors.bold(headline(reports)),
    "",
    reportTable(fleetTable(reports), colors),
    "",
    ...indented([...actions, ...totals(reports)]),
  ].join("\n");
}
