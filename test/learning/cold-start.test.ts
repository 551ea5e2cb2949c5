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
  ["a loss of readiness in pods that were seen before", [fresh, pods(4, { wait: 4, total: 100 })], 14],
  ["a loss of readiness in several pods that were not", [fresh, pods(3, { hour: 1, wait: 4, total: 100 })], 14],
  ["several slow image pulls among quick starts", [pods(7, { total: 3 }), pods(4, { hour: 1, total: 9 })], 9],
  ["one slow start among quick ones", [pods(7, { total: 3 }), pods(1, { hour: 1, total: 30 })], 3],
  ["pods that wait 25 minutes for a node", [pods(1, { total: 3 }), pods(4, { hour: 1, wait: 25, total: 33 })], 33],
  ["two starts of an hour each", [pods(2, { total: 60 })], 60],
  [
    "long waits on two days among quick starts",
    [pods(9, { total: 3 }), pods(1, { hour: 1, wait: 30, total: 40 }), pods(1, { hour: 25, wait: 30, total: 40 })],
    40,
  ],
  ["a single shortage of GPUs", [pods(9, { total: 3 }), pods(3, { hour: 1, wait: 50, total: 60 })], 3],
])("after %s, the cold start is right", (_, sightings, minutes) => {
  const starts = sightings.reduce((known, replicas) => rememberStarts(known, replicas, 48 * HOUR_MS), []);
  expect(measureColdStart(starts)!.coldStartMs).toBe(minutes * MINUTE_MS);
});

it("learns nothing from a single very slow start", () => {
  expect(measureColdStart(rememberStarts([], pods(1, { total: 60 }), 48 * HOUR_MS))).toBeUndefined();
});
