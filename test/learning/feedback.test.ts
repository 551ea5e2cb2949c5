import { range, sum } from "d3-array";
import { expect, it } from "vitest";
import { storedCapacity } from "../../src/learning/stored-capacity.ts";
import { createReplica, history, learnFrom, STEPS_A_DAY, wave } from "./history.ts";

it.each([
  ["with", {}],
  ["without", { interTokenSeconds: NaN }],
])("%s latency metrics, GPU-hours do not creep up over thirty days of floors that lighten the load", (_, missing) => {
  const replica = createReplica();
  const steps: Record<string, number>[] = [];
  let known;
  const dailyReplicas = range(32).map(() => {
    // Two days under an HPA alone, and then a floor with 40% to spare.
    const loadRps = steps.length < 2 * STEPS_A_DAY ? 4 : known.rps / 1.4;
    const day = range(STEPS_A_DAY).map((step) => {
      const demand = wave(step / STEPS_A_DAY, 2, 40);
      const replicas = Math.max(2, Math.ceil(demand / loadRps));
      const { requests, promptTokens, generatedTokens, ...rest } = replica(demand / replicas);
      const totals = Object.entries({ requests, promptTokens, generatedTokens });
      const scaled = Object.fromEntries(totals.map(([name, ofTwo]) => [name, (ofTwo * replicas) / 2]));
      return { ...rest, ...scaled, replicas, ...missing };
    });
    steps.push(...day);
    const measurements = history(steps.length / STEPS_A_DAY, (time) => steps[Math.round(time * STEPS_A_DAY)]!);
    known = storedCapacity.parse(learnFrom(measurements, { known }).capacity);
    return sum(day, ({ replicas }) => replicas);
  });
  expect(sum(dailyReplicas.slice(-7))).toBeLessThanOrEqual(1.01 * sum(dailyReplicas.slice(2, 9)));
});
