import { expect, it } from "vitest";
import { measureColdStart, rememberStarts } from "../../src/learning/cold-start.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";

function pods(count: number, { hour = 0, wait = 0, total, revision = "a" }) {
  const createdMs = hour * HOUR_MS;
  const times = { createdMs, scheduledMs: createdMs + wait * MINUTE_MS, readyMs: createdMs + total * MINUTE_MS };
  return Array.from({ length: count }, (_, index) => ({
    id: `${hour}-${index}`,
    revision,
    hasRestarted: false,
    unschedulable: undefined,
    ...times,
  }));
}
const fresh = pods(4, { wait: 4, total: 14 });

it.each([
  ["a rollout that waits for old pods to drain", [fresh, pods(40, { hour: 24, wait: 1, total: 4, revision: "b" })], 14],
  ["later scale-ups on warm nodes", [fresh, pods(40, { hour: 24, total: 3 })], 14],
  ["a flap of pods that were seen before", [fresh, pods(4, { wait: 4, total: 100 })], 14],
  ["a flap of many pods that were not", [fresh, pods(3, { hour: 1, wait: 4, total: 100 })], 14],
  ["several slow image pulls among quick starts", [pods(7, { total: 3 }), pods(4, { hour: 1, total: 9 })], 9],
  ["one slow start among quick ones", [pods(7, { total: 3 }), pods(1, { hour: 1, total: 30 })], 3],
])("after %s, the cold start is still right", (_, sightings, minutes) => {
  const starts = sightings.reduce((known, replicas) => rememberStarts(known, replicas, 48 * HOUR_MS), []);
  expect(measureColdStart(starts)!.coldStartMs).toBe(minutes * MINUTE_MS);
});
