import picocolors from "picocolors";
import { expect, it } from "vitest";
import { withoutRepeatedMessages } from "../../src/journal/entries.ts";
import { explainFloor } from "../../src/journal/why.ts";
import { whyText } from "../../src/report/why.ts";
import { targetOf } from "../support/target.ts";

const tick = (time: string, changes = {}) => ({
  timeMs: Date.parse(`2027-03-01T${time}Z`),
  source: "tick",
  floor: 9,
  previous: 9,
  applied: 9,
  reason: "forecast",
  message: `Demand rises by ${time}.`,
  ...changes,
});
const explainLast = (entries) =>
  whyText({ ...explainFloor(targetOf(), entries, entries.at(-1).timeMs), notices: [] }, picocolors.createColors(false));

it("says when a sentence comes from an earlier tick", () => {
  expect(explainLast(withoutRepeatedMessages([tick("02:55"), tick("03:00")]))).toContain(
    "forecast: The same as at Mon 02:55, when the record said: Demand rises by 02:55.",
  );
});

it("gives the object's floor, and not the one that Forewarm did not set", () => {
  expect(explainLast([tick("03:00", { previous: 2, applied: 2 })])).toContain(
    "the floor was 2. Forewarm would have set 9, but",
  );
});

it("lists the falls as well as the rises of a floor that is only observed", () => {
  const entries = [1, 3, 1].map((floor, index) => tick(`03:0${index}`, { floor, previous: 1, applied: 1 }));
  expect(explainFloor(targetOf(), entries, entries.at(-1).timeMs).before).toMatchObject([
    { from: 1, to: 3 },
    { from: 3, to: 1 },
  ]);
});
