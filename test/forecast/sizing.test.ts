import { expect, test } from "vitest";
import type { Prediction } from "../../models/contract.ts";
import { ERRORS } from "../../models/past-errors.ts";
import { replicasForLoad, replicasToAdd, replicasToKeep } from "../../src/forecast/sizing.ts";

const sizing = { capacityRps: 1, coverage: 0.95 };

/** Demand of `usual`, and with `chance` of `high`. */
function twoOutcomes(usual: number, high: number, chance: number): Prediction {
  const middle = ERRORS.indexOf(0);
  const shares = new Float64Array(ERRORS.length);
  shares[middle] = 1 - chance;
  shares[middle + 20] = chance;
  const need = { centre: Math.sqrt(usual), spread: (Math.sqrt(high) - Math.sqrt(usual)) / ERRORS[middle + 20]! };
  return { expected: need.centre, peak: need, need, shares, ceiling: Infinity };
}

test.each([
  [0, 0],
  [0.001, 1],
  [3.04, 3],
  [3.06, 4],
])("a load of %f replicas needs %i", (rps, replicas) => {
  expect(replicasForLoad(rps, sizing)).toBe(replicas);
});

test("a replica is added for its expected use, not for the chance that it is touched", () => {
  expect(replicasToAdd(twoOutcomes(2.5, 3.1, 0.4), sizing)).toBe(3);
  expect(replicasToAdd(twoOutcomes(2.5, 3.9, 0.1), sizing)).toBe(4);
  expect(replicasToAdd(twoOutcomes(2.5, 30, 0.02), sizing)).toBe(3);
});

test("a replica in doubt is kept only if an earlier need started it", () => {
  const doubtful = twoOutcomes(2.5, 3.9, 0.055);
  const earlier = { centre: Math.sqrt(9), spread: 0 };
  expect(replicasToAdd(doubtful, sizing)).toBe(3);
  expect(replicasToKeep(doubtful, sizing, [earlier])).toBe(4);
  expect(replicasToKeep(doubtful, sizing, [doubtful.need])).toBe(3);
});
