import type { TargetConfig } from "../target.ts";
import { MINUTE_MS } from "../time.ts";

/** The chart stops a run just before the next tick, or after four minutes if the interval is shorter. */
const SHORTEST_RUN_MS = 4 * MINUTE_MS;
/** Turning by this share of the list at each tick spreads the first places evenly, for a list of any length. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Reading history may take half of a run's time. The other half is enough to set every floor from stored history. */
export function readDeadline(configs: readonly TargetConfig[]): AbortSignal {
  return AbortSignal.timeout(Math.max(SHORTEST_RUN_MS, configs[0]?.intervalMs ?? 0) / 2);
}

/** Starts the list at another place at each tick, so that the deadline does not always hit the same targets. */
export function inTurn<Item extends Pick<TargetConfig, "intervalMs">>(items: readonly Item[], nowMs: number): Item[] {
  const tickNumber = Math.floor(nowMs / (items[0]?.intervalMs ?? 1));
  const first = Math.floor(((tickNumber * GOLDEN_RATIO) % 1) * items.length);
  return [...items.slice(first), ...items.slice(0, first)];
}
