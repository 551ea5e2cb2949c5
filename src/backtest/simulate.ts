import { indexAt, type Series } from "../series.ts";
import { MINUTE_MS, type TimeRange } from "../time.ts";
import { createFleet, type FleetSettings } from "./simulated-hpa.ts";

/** A fleet's course, a value a minute. */
export interface Simulation {
  replicas: Float64Array;
  ready: Float64Array;
}

/** Demand in replicas for each minute of a range; NaN where it is unknown. */
export function loadByMinute(series: Series, capacityRps: number, { fromMs, toMs }: TimeRange): Float64Array {
  return Float64Array.from(
    { length: Math.floor((toMs - fromMs) / MINUTE_MS) },
    (_, minute) => (series.rates[indexAt(series, fromMs + minute * MINUTE_MS) + 1] ?? NaN) / capacityRps,
  );
}

/**
 * Runs an HPA above a floor that is set every `intervalMs`. Each minute it reads the mean of the last `stepMs`. Had it
 * a step's own mean from that step's first minute, it would be seeing the future.
 */
export function simulate(
  load: Float64Array,
  floors: ArrayLike<number>,
  { intervalMs, stepMs }: { intervalMs: number; stepMs: number },
  settings: FleetSettings,
): Simulation {
  const fleet = createFleet(settings);
  const course = { replicas: new Float64Array(load.length), ready: new Float64Array(load.length) };
  const windowMinutes = Math.round(stepMs / MINUTE_MS);
  let [sum, count] = [0, 0];
  const tally = (value: number | undefined, sign: number): void => {
    if (value === undefined || Number.isNaN(value)) return;
    sum += sign * value;
    count += sign;
  };
  for (let minute = 0; minute < load.length; minute++) {
    // Rounded, so that a running sum's dust never tips a whole number into one more replica.
    const seen = minute === 0 ? load[0]! : count > 0 ? Math.round((sum / count) * 1e6) / 1e6 : NaN;
    tally(load[minute], 1);
    if (minute >= windowMinutes) tally(load[minute - windowMinutes], -1);
    fleet.advance(floors[Math.floor((minute * MINUTE_MS) / intervalMs)]!, seen);
    course.replicas[minute] = fleet.replicas;
    course.ready[minute] = fleet.ready;
  }
  return course;
}
