import { expect, it } from "vitest";
import { trackAlerts } from "../../src/notify/track.ts";
import { statusOf } from "../../src/floor/reasons.ts";
import { MINUTE_MS } from "../../src/time.ts";

/** The alerts of each tick, as "tick: title". A dot is a tick with nothing wrong. */
function newsOver(ticks: string, everyMs = 5 * MINUTE_MS) {
  let tracked = {};
  return ticks.split(" ").flatMap((code, tick) => {
    const notices = code === "." ? [] : [{ code, message: "Do this." }];
    const result = {
      name: "llama",
      status: statusOf(notices),
      floor: code === "forbidden" ? null : 3,
      reason: "forecast",
      message: "",
      notices,
    };
    const outcome = trackAlerts(tracked, result, tick * everyMs);
    tracked = outcome.tracked;
    return outcome.news.map(({ title }) => `${tick}: ${title}`);
  });
}

it.each([
  [
    "capped-by-maximum . capped-by-max-floor . . . . .",
    ["0: The forecast peak exceeds the cap", "6: The forecast is within the cap again"],
  ],
  ["no-gpu not-ready . . . .", ["0: Warm-up replicas are not coming", "5: Warm-up replicas are no longer missing"]],
  ["pool-short . pool-short . . . .", ["0: A pool has too few GPUs", "6: The pool has enough GPUs again"]],
  ["capped-by-pool capped-by-pool quota-exceeded .", []],
  ["quota-exceeded quota-exceeded", ["1: A ResourceQuota refuses the warm-up replicas"]],
  ["bad-config bad-config bad-config bad-config", ["2: This target keeps failing"]],
  ["history-gap history-gap . history-gap .", []],
  ["history-gap no-series no-series no-series . . . .", ["2: History has gone missing", "7: History is back"]],
  [
    "contested contested contested . . . .",
    ["0: Something keeps reverting the floor", "6: The floor is being set again"],
  ],
  [
    "resting-raised . pin-expired resting-lowered",
    ["0: A hand edit raised the resting floor", "2: A pin expired", "3: A hand edit lowered the resting floor"],
  ],
  [
    "no-gpu forbidden forbidden forbidden forbidden forbidden no-gpu",
    ["0: Warm-up replicas are not coming", "3: This target keeps failing"],
  ],
])("alerts on %s once when it starts and once when it clears", (ticks, news) => {
  expect(newsOver(ticks)).toEqual(news);
});

it("does not wait for a further tick because one run started later than the next", () => {
  expect(newsOver("quota-exceeded quota-exceeded", 5 * MINUTE_MS - 8000)).toHaveLength(1);
});
