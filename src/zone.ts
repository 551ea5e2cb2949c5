import { Info } from "luxon";
import { alignDown, DAY_MS, MINUTE_MS } from "./time.ts";

/** No zone changes its clocks and changes them back within this time. */
const STEADY_MS = 4 * DAY_MS;
/** Clocks change on a quarter hour. */
const CHANGE_GRID_MS = 15 * MINUTE_MS;

/** Zone lookups are slow, so this makes one every few days and bisects where the answer changes. */
function lookUpOffsets(timezone: string): (timeMs: number) => number {
  const zone = Info.normalizeZone(timezone);
  const stretches = new Map<number, { beforeMs: number; afterMs: number; changeMs: number }>();
  const stretchFrom = (startMs: number) => {
    const before = zone.offset(startMs);
    const after = zone.offset(startMs + STEADY_MS);
    let [earlyMs, changeMs] = [startMs, startMs + STEADY_MS];
    while (before !== after && changeMs - earlyMs > CHANGE_GRID_MS) {
      const middleMs = alignDown((earlyMs + changeMs) / 2, CHANGE_GRID_MS);
      if (zone.offset(middleMs) === before) earlyMs = middleMs;
      else changeMs = middleMs;
    }
    return { beforeMs: before * MINUTE_MS, afterMs: after * MINUTE_MS, changeMs };
  };
  return (timeMs) => {
    const key = Math.floor(timeMs / STEADY_MS);
    let stretch = stretches.get(key);
    if (!stretch) stretches.set(key, (stretch = stretchFrom(key * STEADY_MS)));
    return timeMs < stretch.changeMs ? stretch.beforeMs : stretch.afterMs;
  };
}

const offsetsByZone = new Map<string, (timeMs: number) => number>();

/** Gives how far a zone's clocks are ahead of UTC at a time, in milliseconds. */
export function zoneOffsets(timezone: string): (timeMs: number) => number {
  if (!offsetsByZone.has(timezone)) offsetsByZone.set(timezone, lookUpOffsets(timezone));
  return offsetsByZone.get(timezone)!;
}

/** The instants that a wall-clock time can mean, earliest first: two in the hour that autumn repeats, none in spring's. */
export function instantsOf(wallMs: number, timezone: string): number[] {
  const offsetMsAt = zoneOffsets(timezone);
  const offsetsMs = new Set([offsetMsAt(wallMs - DAY_MS), offsetMsAt(wallMs + DAY_MS)]);
  return [...offsetsMs]
    .filter((offsetMs) => offsetMsAt(wallMs - offsetMs) === offsetMs)
    .map((offsetMs) => wallMs - offsetMs);
}
