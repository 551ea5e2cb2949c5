import { TargetError } from "../../src/errors.ts";
import { record, recordFailure } from "../../src/tick/record.ts";
import { MINUTE_MS } from "../../src/time.ts";

/** A store with a version check. It is for tests of more writes than a real API server could take in a few seconds. */
export function memoryStore(beforeWrite = async (_name: string) => {}) {
  const entries = new Map();
  return {
    entries,
    read: async (name) => ({ name, place: name, text: {}, binary: {}, ...entries.get(name) }),
    async write({ name, resourceVersion }, content) {
      await beforeWrite(name);
      if (entries.get(name)?.resourceVersion !== resourceVersion) throw new TargetError("conflict", "It changed.");
      entries.set(name, { ...content, resourceVersion: String(Number(resourceVersion ?? 0) + 1) });
    },
  };
}

export const steadyDemand = (rps: number, startMs: number, minutes: number) => ({
  startMs,
  stepMs: MINUTE_MS,
  rates: new Float64Array(minutes).fill(rps),
});

const scaling = { metrics: [{ name: "requests_per_second", perReplica: 4 }] };

/** What a tick sees that finds `running` ready replicas. `minimum` is the user's own value. */
export function observationOf(target, nowMs: number, { running = 3, minimum = 1, demand, refusal, blocked }) {
  return {
    target,
    nowMs,
    autoscaler: { value: minimum, lowest: 1, maximum: 20, notices: [], live: { scaling }, refusal, blocked },
    workload: { replicas: Array.from({ length: running }, () => ({ readyMs: 0 })) },
    history: { demand },
  };
}

/** Records such a tick, which kept the floor. */
export function recordTick(store, target, nowMs: number, { result, ...seen } = {}) {
  const observation = observationOf(target, nowMs, seen);
  const running = observation.workload.replicas.length;
  const floor = { floor: running, previous: running, applied: running, reason: "forecast", message: "Needed." };
  if (result?.floor === null) return recordFailure({ store }, target, result, nowMs, observation);
  return record({ store }, observation, { name: target.name, status: "ok", notices: [], ...floor, ...result });
}
