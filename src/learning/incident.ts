import { isOnCurve, type LoadedStep, memoryOverloadAt, percentile } from "./evidence.ts";
import { fitLatencyCurve, speedAt } from "./latency-curve.ts";
import { type Measurements, valueAt } from "./measurements.ts";
import type { Saturation } from "./saturation.ts";

/** The other replicas take over some of a hung one's load, so tokens may fall to this share of their usual speed. */
const USUAL_SPEED = 0.8;

/**
 * Whether a single saturation of new pods was a fault, such as a hung pod, and not their limit. That needs a queue that
 * is over, and during which the replicas had room: tokens were as fast as on the old pods, the KV cache was not full,
 * and the queue was not on every replica. Without token speed nothing shows that they had room.
 */
export function isIncident(
  measurements: Measurements,
  { recurs, timesMs }: Saturation,
  oldSteps: readonly LoadedStep[],
  newSteps: readonly LoadedStep[],
): boolean {
  if (recurs || newSteps.at(-1)?.overload) return false;
  const curve = fitLatencyCurve(oldSteps);
  const medianSpeed = percentile(oldSteps.filter(isOnCurve), 0.5, ({ speed }) => speed);
  const hadRoom = ({ index, overload, speed, loadRps }: LoadedStep): boolean =>
    overload === "queue" &&
    speed >= USUAL_SPEED * (curve ? speedAt(curve, loadRps) : medianSpeed) &&
    !memoryOverloadAt(measurements, index) &&
    !(valueAt(measurements, "leastWaiting", index) > 0);
  return newSteps.filter(({ timeMs }) => timesMs.has(timeMs)).every(hadRoom);
}
