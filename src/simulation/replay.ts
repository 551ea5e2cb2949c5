import { indexAt, type Series } from "../series.ts";
import { MINUTE_MS, type TimeRange } from "../time.ts";
import { createFleet, type FleetSettings } from "./fleet.ts";

/** A fleet's course, a value a minute. */
export interface Course {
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

/** Runs an HPA above a floor that is set every `intervalMs`. The HPA reacts to live metrics, one minute late. */
export function replay(
  load: Float64Array,
  floors: ArrayLike<number>,
  intervalMs: number,
  settings: FleetSettings,
): Course {
  const fleet = createFleet(settings);
  const course = { replicas: new Float64Array(load.length), ready: new Float64Array(load.length) };
  for (let minute = 0; minute < load.length; minute++) {
    fleet.advance(floors[Math.floor((minute * MINUTE_MS) / intervalMs)]!, load[Math.max(0, minute - 1)]!);
    course.replicas[minute] = fleet.replicas;
    course.ready[minute] = fleet.ready;
  }
  return course;
}
