import { expect, it } from "vitest";
import { scoreSimulation } from "../../src/backtest/score.ts";
import { simulate } from "../../src/backtest/simulate.ts";
import { MINUTE_MS } from "../../src/time.ts";

const hpa = { kind: "utilisation", target: 1, scaleDownWindowMs: 3 * MINUTE_MS } as const;
const run = (load: number[], floors: number[], changes = {}, stepMs = MINUTE_MS) =>
  simulate(
    Float64Array.from(load),
    floors,
    { intervalMs: MINUTE_MS, stepMs },
    {
      hpa: { ...hpa, ...changes },
      coldStartMs: 2 * MINUTE_MS,
      maximum: 9,
    },
  );
const burst = [1, 1, 1, 4, 4, 4, 4, 1, 1, 1, 1];

it("reacts a minute late, serves a cold start later, and holds for its window", () => {
  const course = run(
    burst,
    burst.map(() => 1),
  );
  expect([...course.replicas]).toEqual([1, 1, 1, 1, 4, 4, 4, 4, 4, 4, 1]);
  expect([...course.ready]).toEqual([1, 1, 1, 1, 1, 1, 4, 4, 4, 4, 1]);
  // 23 replica-minutes are wanted and 29 paid for; 9 go unserved, so 15 are idle.
  expect(scoreSimulation(Float64Array.from(burst), course, 0.95)).toMatchObject({
    minutesShort: 3,
    unserved: 9 / 23,
    waste: expect.closeTo((15 + 19 * 9) / 23),
  });
});

it("learns a coarse step's mean only as that step goes by", () => {
  expect([...run([1, 1, 1, 7, 7, 7, 7], [1, 1, 1, 1, 1, 1, 1], {}, 3 * MINUTE_MS).replicas]).toEqual([
    1, 1, 1, 1, 3, 5, 7,
  ]);
});

it("does not hold a lowered floor, and on a queue sees nothing while the floor suffices", () => {
  expect([...run([0.5, 0.5, 0.5, 0.5], [4, 4, 1, 1]).replicas]).toEqual([4, 4, 1, 1]);
  expect([...run([3, 3, 3, 3, 3, 3], [4, 4, 4, 4, 1, 1], { kind: "queue" }).replicas]).toEqual([4, 4, 4, 4, 1, 3]);
});
