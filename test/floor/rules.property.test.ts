import fc from "fast-check";
import { expect, it } from "vitest";
import { tickOf } from "../../src/target.ts";
import { TROUBLE_LIMIT_MS } from "../../src/floor/forecast-claim.ts";
import { userValueOf } from "../../src/floor/ownership.ts";
import { afterChange, type Autoscaler } from "../../src/floor/autoscaler.ts";
import { calendarClaim } from "../../src/floor/schedules.ts";
import { decodeState, encodeState } from "../../src/store/annotations.ts";
import { MINUTE_MS } from "../../src/time.ts";
import { decideOn, forecastOf, NO_HISTORY, targetOf } from "../support/target.ts";

const MAXIMUM = 12;
// Berlin's clocks go back during the night that follows.
const START_MS = Date.parse("2026-10-24T20:00:00Z");
const night = { timezone: "Europe/Berlin", schedules: [{ days: "daily", from: "22:00", to: "02:30", minReplicas: 5 }] };
const TARGETS = [{}, { minReplicas: 3 }, { maxFloor: 4 }, { observe: true }, night, { ...night, maxFloor: 2 }].map(
  targetOf,
);

const count = (max: number) => fc.integer({ min: 1, max });
const action = fc.oneof(
  {
    weight: 6,
    // Doubled, usual, skipped and late runs.
    arbitrary: fc.record({
      minutes: fc.constantFrom(0, 5, 5, 5, 20, 400, 900, -10),
      demand: fc.option(fc.nat(16), { freq: 3 }),
    }),
  },
  { weight: 1, arbitrary: fc.record({ edit: count(MAXIMUM) }) },
  { weight: 2, arbitrary: fc.record({ revert: fc.constant(true) }) },
  { weight: 1, arbitrary: fc.record({ pin: count(16), minutes: count(60) }) },
  { weight: 1, arbitrary: fc.record({ target: fc.constantFrom(...TARGETS) }) },
);

/** What an onlooker knows, kept apart from the annotation that the decision reads. */
function createWorld() {
  const autoscaler: Autoscaler = { value: 2, lowest: 1, maximum: MAXIMUM, notices: [] };
  return {
    autoscaler,
    target: TARGETS[0]!,
    nowMs: START_MS,
    userValue: 2,
    seenValue: 2,
    lastForecast: 0,
    troubleSinceMs: Infinity,
  };
}

type World = ReturnType<typeof createWorld>;

const isPinned = ({ autoscaler, nowMs }: World) => (autoscaler.pin?.untilMs ?? 0) > nowMs;

function floorByTheRules(world: World, demand: number | null, reason: string) {
  const { target, autoscaler, nowMs, userValue } = world;
  if (isPinned(world)) return autoscaler.pin!.replicas;
  if (reason === "contested") return userValue;
  const daysMissing = (tickOf(target, nowMs) - world.troubleSinceMs) / TROUBLE_LIMIT_MS;
  const held = daysMissing <= 1 ? world.lastForecast : Math.ceil(Math.max(0, 2 - daysMissing) * world.lastForecast);
  const scheduled = calendarClaim(target, tickOf(target, nowMs))?.replicas ?? 0;
  return Math.max(userValue, target.minReplicas, scheduled, Math.min(demand ?? held, target.maxFloor ?? Infinity));
}

function checkLateTick({ target, autoscaler, nowMs }: World) {
  expect(decideOn({ target, autoscaler, propose: NO_HISTORY, nowMs }).change).toBeUndefined();
}

function checkTick(world: World, demand: number | null) {
  const { target, autoscaler, nowMs } = world;
  const tickMs = tickOf(target, nowMs);
  const propose = demand === null ? NO_HISTORY : forecastOf(demand, tickMs);
  const { floor, change, reason, message } = decideOn({ target, autoscaler, propose, nowMs });
  const after = afterChange(autoscaler, change);
  const stored = { ...after, state: after.state && decodeState(encodeState(after.state)) };

  if (autoscaler.value !== world.seenValue) world.userValue = autoscaler.value!;
  if (demand !== null) Object.assign(world, { lastForecast: demand, troubleSinceMs: Infinity });
  else if (world.troubleSinceMs === Infinity) world.troubleSinceMs = tickMs;
  const onlyObserves = target.observe && !isPinned(world);
  expect(floor).toBe(Math.min(MAXIMUM, floorByTheRules(world, demand, reason)));
  expect(after.value).toBe(onlyObserves ? world.userValue : floor);
  expect(userValueOf(stored)).toBe(world.userValue);
  expect(message).toMatch(/\.$/);
  expect(decideOn({ target, autoscaler: stored, propose, nowMs }).change).toBeUndefined();

  if (onlyObserves) world.lastForecast = 0;
  Object.assign(world, { autoscaler: stored, seenValue: after.value }, onlyObserves && { troubleSinceMs: Infinity });
}

function runAt(world: World, nowMs: number, demand: number | null) {
  world.nowMs = nowMs;
  if ((world.autoscaler.state?.tickMs ?? 0) > tickOf(world.target, nowMs)) checkLateTick(world);
  else checkTick(world, demand);
}

it("keeps the rules of the floor through any sequence of runs, edits, reverts, pins and config changes", () => {
  const property = fc.property(fc.array(action, { minLength: 10, maxLength: 30 }), (actions) => {
    const world = createWorld();
    for (const step of actions) {
      if ("edit" in step) world.autoscaler.value = step.edit;
      else if ("revert" in step) world.autoscaler.value = world.userValue;
      else if ("target" in step) world.target = step.target;
      else if ("pin" in step)
        world.autoscaler.pin = { replicas: step.pin, untilMs: world.nowMs + step.minutes * MINUTE_MS };
      else runAt(world, world.nowMs + step.minutes * MINUTE_MS, step.demand);
      expect(world.autoscaler.value).toSatisfy((value) => Number.isInteger(value) && value >= 1 && value <= MAXIMUM);
    }
  });
  fc.assert(property, { seed: 20270102, numRuns: 2000 });
});
