import { range } from "d3-array";
import { report } from "../../jobs/report.ts";
import { reportRange } from "../../jobs/report-range.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { memorySource } from "../../src/sources/source.ts";
import { DAY_MS, HOUR_MS } from "../../src/time.ts";
import { memoryStore, recordTick, steadyDemand } from "./journal.ts";
import { targetOf } from "./target.ts";

export const HOSTILE = "<!channel> </title><script>alert(1)</script> & co";
/** A Monday. */
export const MARCH_MS = Date.parse("2027-03-01T00:00Z");

/** Generated: three weeks before March, with a working day from 09:00 to 17:00 UTC. */
export const workingDays = generateTraffic({
  startMs: MARCH_MS - 21 * DAY_MS,
  days: 22,
  timezone: "UTC",
  shape: ({ hour }) => (hour >= 9 && hour < 17 ? 22 : 2),
});

/** The reports at 07:00 on 1 March. The default name would be markup if it were not kept as text. */
export function morningReports(changes: object[], store?: object) {
  const events = [{ name: "launch", from: "2027-03-01 19:00", to: "2027-03-01 20:00", minReplicas: 6 }];
  const target = targetOf({ model: "llama", capacity: 4, gpuHourPrice: 2, events });
  const named = { ...target, name: HOSTILE, events: [{ ...target.events[0], name: HOSTILE }] };
  const configs = changes.map((change) => ({ ...named, ...change }));
  const source = memorySource(new Map(configs.map(({ name }) => [name, { series: workingDays, notices: [] }])));
  return report({ source, store }, configs, MARCH_MS + 7 * HOUR_MS);
}

export const morningReport = async (changes: object = {}) => (await morningReports([changes]))[0];

/** The report from 27 February to 2 March, of targets whose journal holds only 1 March. */
export async function recordedRange(changes: object[]) {
  const [store, demand] = [memoryStore(), steadyDemand(7, MARCH_MS - DAY_MS, 3 * 1440)];
  const base = { ...targetOf({ model: "llama", capacity: 4 }), intervalMs: HOUR_MS };
  const configs = changes.map((change, index) => ({
    ...base,
    object: { ...base.object, namespace: change.namespace, name: `model-${index}` },
    ...change,
  }));
  for (const config of configs) {
    for (const hour of range(25))
      await recordTick(store, config, MARCH_MS + hour * HOUR_MS, { demand, minimum: config.minimum });
  }
  const request = { from: "2027-02-27", to: "2027-03-02", timezone: "UTC", withCharts: true };
  return reportRange({ store }, configs, request, MARCH_MS + 2 * DAY_MS);
}
