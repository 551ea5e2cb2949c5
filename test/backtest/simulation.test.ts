import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scoreOf, wasteOf } from "../../src/backtest/simulation/score.ts";
import { simulate, startSimulation } from "../../src/backtest/simulation/simulate.ts";
import { trafficIn } from "../../src/backtest/simulation/traffic.ts";
import { MINUTE_MS } from "../../src/time.ts";

function traffic(rates: number[], stepMinutes = 1, changes = {}) {
  const series = { startMs: 0, stepMs: stepMinutes * MINUTE_MS, rates: Float64Array.from(rates), ...changes };
  return trafficIn(series, 1, { fromMs: 0, toMs: rates.length * series.stepMs });
}

const hpa = { threshold: 1, onQueue: false, scaleDownWindowMs: 3 * MINUTE_MS };
const onQueue = { ...hpa, threshold: undefined, onQueue: true };
const target = (demand: number[], changes = {}) => ({
  traffic: traffic(demand),
  hpa,
  floors: [1],
  intervalMs: MINUTE_MS,
  leadMs: 2 * MINUTE_MS,
  maximum: 9,
  gpusPerReplica: 1,
  ...changes,
});
const replicasOf = (simulated) => [...simulate([simulated])[0]!.replicas];

describe("one target", () => {
  it("scales a minute after the demand, serves a lead time later, and waits to scale down", () => {
    const burst = target([1, 1, 1, 4, 4, 4, 4, 1, 1, 1, 1]);
    const [timeline] = simulate([burst]);
    expect([...timeline.replicas]).toEqual([1, 1, 1, 1, 4, 4, 4, 4, 4, 4, 1]);
    expect([...timeline.ready]).toEqual([1, 1, 1, 1, 1, 1, 4, 4, 4, 4, 1]);
    // The queue passes 2 seconds after 1/90 of minute 3. In minute 6, four replicas only keep up, so it stays.
    // In minute 7 it drains at 3 a minute, from 1 to the limit of 4/30.
    const late = [0, 0, 0, (4 * 89) / 90, 4, 4, 4, (1 - 4 / 30) / 3, 0, 0, 0];
    expect([...timeline.late]).toEqual(late.map((value) => expect.closeTo(value)));
    const score = scoreOf(burst.traffic, timeline);
    expect(score).toMatchObject({ replicaHours: 29 / 60, podStarts: 3, minutesShort: 3, unserved: 9 / 23 });
    expect(wasteOf(score, 0.95)).toBeCloseTo(6 / 23 + (20 * late.reduce((sum, value) => sum + value)) / 23);
  });

  it("counts a small overload that lasts as late, although little of it is unserved", () => {
    const full = target(Array(60).fill(1.05), { maximum: 1 });
    expect(scoreOf(full.traffic, simulate([full])[0])).toMatchObject({
      unserved: expect.closeTo(0.048),
      late: expect.closeTo(0.99),
    });
  });

  it("learns the mean of a long sample only as that sample goes by", () => {
    expect([...traffic([1, 7, 7], 3).measured]).toEqual([1, 1, 1, 1, 3, 5, 7, 7, 7]);
    const partlyCoarse = traffic([1, 1, 1, 1, 1, 6, 6, 6, 6, 6, 2, 3], 1, { coarseUntilMs: 10 * MINUTE_MS });
    expect([...partlyCoarse.measured.subarray(5)]).toEqual([1, 2, 3, 4, 5, 6, 2]);
  });

  it("does not hold a lowered floor, but holds what a cron trigger asked for", () => {
    const quiet = [0.5, 0.5, 0.5, 0.5, 0.5];
    expect(replicasOf(target(quiet, { floors: [4, 4, 1] }))).toEqual([4, 4, 1, 1, 1]);
    expect(replicasOf(target(quiet, { scheduled: Float64Array.of(4, 4, 0, 0, 0) }))).toEqual([4, 4, 4, 4, 1]);
  });

  it("sees nothing on waiting requests until there is a queue", () => {
    expect(replicasOf(target([3, 3, 3, 3], { hpa: onQueue, floors: [4, 4, 1] }))).toEqual([4, 4, 1, 4]);
  });

  it("scales to zero, and makes every request late until a replica is back", () => {
    const [timeline] = simulate([target([0, 0, 0.5, 0.5, 0.5, 0.5], { floors: [0] })]);
    expect([...timeline.late]).toEqual([0, 0, 0.5, 0.5, 0.5, 0]);
  });

  it("keeps its replicas while demand is unknown, and leaves those minutes out", () => {
    const gap = target([3, NaN, NaN, NaN, NaN, NaN, 3]);
    expect(replicasOf(gap)).toEqual(Array(7).fill(3));
    expect(scoreOf(gap.traffic, simulate([gap])[0])).toMatchObject({ replicaHours: 6 / 60, late: 0 });
  });
});

it("never uses more GPUs than a pool has, leaves none free that a pending pod could use, and can run in parts", () => {
  const minutes = 30;
  const member = fc.record({
    demand: fc.array(fc.integer({ min: 0, max: 12 }), { minLength: minutes, maxLength: minutes }),
    gpusPerReplica: fc.constantFrom(1, 2, 4),
  });
  const property = fc.property(
    fc.array(member, { minLength: 1 }),
    fc.nat(60),
    fc.nat(minutes),
    (members, gpus, cut) => {
      const targets = members.map(({ demand, gpusPerReplica }) => target(demand, { gpusPerReplica }));
      const [timelines, unlimited] = [simulate(targets, gpus), simulate(targets)];
      for (let minute = 0; minute < minutes; minute++) {
        const used = timelines.reduce(
          (sum, { replicas }, index) => sum + replicas[minute] * targets[index].gpusPerReplica,
          0,
        );
        const pending = targets.filter(
          (_, index) => timelines[index].replicas[minute] < unlimited[index].replicas[minute],
        );
        expect(used).toBeLessThanOrEqual(gpus);
        expect(pending.filter(({ gpusPerReplica }) => gpusPerReplica <= gpus - used)).toEqual([]);
      }
      const inParts = startSimulation(targets, gpus);
      inParts.runUntil(cut);
      inParts.runUntil(minutes);
      expect(inParts.timelines).toEqual(timelines);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});
