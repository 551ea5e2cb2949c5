import { max, sum } from "d3-array";
import fc from "fast-check";
import { expect, it } from "vitest";
import { shareOut } from "../../src/pool/share.ts";

const RUNS = { seed: 14, numRuns: 600 };
const count = (most: number) => fc.integer({ min: 0, max: most });

const request = fc
  .record({
    gpusPerReplica: fc.constantFrom(1, 2, 4, 8),
    priority: fc.constantFrom(0.5, 1, 1, 3, 10),
    base: count(3),
    room: fc.oneof(count(20), fc.constant(Infinity)),
    floor: count(12),
    held: count(12),
    pending: count(3),
    load: count(8),
    growth: count(6),
    margin: count(5),
    isBlind: fc.constantFrom(false, false, true),
    keepFactor: fc.constantFrom(1.2, 2, 3),
  })
  .map(({ room, floor, pending, growth, margin, ...given }) => {
    const limit = given.base + room;
    const peak = given.load + growth;
    const isAboveFloor = given.held + pending > floor;
    return {
      ...given,
      limit,
      fixed: isAboveFloor ? given.held : 0,
      asked: isAboveFloor ? given.held + pending : 0,
      committed: Math.max(given.held, floor),
      draining: 0,
      load: Math.min(limit, given.load),
      expected: Math.min(limit, peak),
      wanted: Math.min(limit, peak + margin),
      plausiblePeak: peak + margin,
      // Like a real forecast, it is not convex: flat far below the peak, and steep around it.
      lateWith: (replicas) => (replicas > 3 * peak ? 0 : peak / (1 + Math.exp((4 * (replicas - peak)) / (margin + 1)))),
    };
  });

const pool = fc.record({
  requests: fc.array(request, { minLength: 1, maxLength: 6 }),
  gpus: count(250),
  isWarm: fc.boolean(),
});

const share = ({ requests, gpus, isWarm }) => shareOut(requests, { gpus, warmGpus: isWarm ? gpus : 0 });
const gpusOf = (requests, replicasOf) => sum(requests, (each, index) => each.gpusPerReplica * replicasOf(each, index));
const promised = ({ base, fixed }) => Math.max(base, fixed);
const largestReplica = (requests) => max(requests, (each) => each.gpusPerReplica);

it("keeps people's values and caps, and passes the pool's size only for replicas that it cannot refuse", () => {
  fc.assert(
    fc.property(pool, (given) => {
      const { requests, gpus, isWarm } = given;
      const shares = share(given);
      for (const [index, { floor, counted }] of shares.entries()) {
        const { base, limit, wanted, fixed } = requests[index];
        expect(Number.isInteger(floor)).toBe(true);
        expect(floor).toBeGreaterThanOrEqual(base);
        expect(floor).toBeLessThanOrEqual(isWarm ? limit : Math.max(base, wanted));
        expect(counted).toBeGreaterThanOrEqual(Math.max(floor, fixed));
      }
      const used = gpusOf(requests, (_, index) => shares[index].counted);
      expect(used).toBeLessThanOrEqual(Math.max(gpus, gpusOf(requests, promised)));
    }),
    RUNS,
  );
});

const LEVELS = {
  "the load that is being served": ({ load, held }) => Math.min(load, held),
  "the present load": ({ load }) => load,
  "the forecast": ({ wanted, held, expected, isBlind }) =>
    isBlind ? Math.min(wanted, Math.max(held, expected)) : wanted,
};

it.each(Object.entries(LEVELS))("gives every member %s before any member gets more", (_, levelOf) => {
  fc.assert(
    fc.property(pool, (given) => {
      const { requests, gpus } = given;
      const shares = share(given);
      const due = (each) => Math.max(promised(each), levelOf(each));
      // What is left for a member that is still short: the pool, less all claims up to this level.
      const left = gpus - gpusOf(requests, (each, index) => Math.min(shares[index].counted, due(each)));
      const short = requests.filter((each, index) => shares[index].counted < due(each));
      expect(short.filter(({ gpusPerReplica }) => gpusPerReplica <= left)).toEqual([]);
    }),
    RUNS,
  );
});

it("never gives a member less in a larger pool, beyond the rounding of whole replicas", () => {
  fc.assert(
    fc.property(pool, count(60), (given, more) => {
      const [before, after] = [share(given), share({ ...given, gpus: given.gpus + more })];
      const lostGpus = gpusOf(given.requests, (_, index) => Math.max(0, before[index].counted - after[index].counted));
      expect(lostGpus).toBeLessThan(largestReplica(given.requests));
    }),
    RUNS,
  );
});

it("never gives a member less for a higher priority, beyond the rounding of whole replicas", () => {
  fc.assert(
    fc.property(pool, fc.constantFrom(1.1, 2, 100), (given, factor) => {
      const [first, ...others] = given.requests;
      const raised = { ...given, requests: [{ ...first, priority: first.priority * factor }, ...others] };
      const lostGpus = first.gpusPerReplica * (share(given)[0].counted - share(raised)[0].counted);
      expect(lostGpus).toBeLessThan(largestReplica(given.requests));
    }),
    RUNS,
  );
});

it("raises no margin onto GPUs that still drain, and gives up no replica for them", () => {
  fc.assert(
    fc.property(pool, count(6), (given, draining) => {
      const [first, ...others] = given.requests;
      const requests = [{ ...first, draining }, ...others];
      const [before, after] = [share(given), share({ ...given, requests })];
      const safe = (each) => Math.max(each.base, each.load, each.committed, each.asked);
      for (const [index, each] of requests.entries())
        expect(after[index].floor).toBeGreaterThanOrEqual(Math.min(before[index].floor, safe(each)));
      const used = gpusOf(requests, (each, index) => after[index].counted + each.draining);
      const raised = requests.filter((each, index) => after[index].floor > safe(each));
      expect(used > given.gpus ? raised : []).toEqual([]);
    }),
    RUNS,
  );
});
