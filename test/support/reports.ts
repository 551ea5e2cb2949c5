import { servicesWith } from "./target.ts";
import { reportTarget } from "../../jobs/report.ts";
import { demoScenario } from "../../src/demo/scenario.ts";
import { DAY_MS, HOUR_MS } from "../../src/time.ts";

export const HOSTILE = "<!channel> </title><script>alert(1)</script> & co";

/** The demo's Thursday morning, under a name that would be markup if it were not kept as text. */
export function morningReport(changes: object = {}) {
  const { config, series, week } = demoScenario();
  const events = config.events.map((event) => ({ ...event, name: HOSTILE }));
  return reportTarget(
    servicesWith(changes.name ?? HOSTILE, series),
    { ...config, name: HOSTILE, events, ...changes },
    week.fromMs + 3 * DAY_MS + 7 * HOUR_MS,
  );
}
