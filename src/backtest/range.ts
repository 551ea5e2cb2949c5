import { max, min, range as steps } from "d3-array";
import { TargetError } from "../errors.ts";
import { sampleTime, type Series } from "../series.ts";
import { type TargetConfig, tickOf } from "../target.ts";
import { DAY_MS, isoTime, type TimeRange } from "../time.ts";

const LEARNING_MS = 7 * DAY_MS;
/** With this much one-minute history, the older five-minute means are used only for learning. */
const ENOUGH_FINE_HISTORY_MS = 3 * DAY_MS;

/** A pool is replayed about eight times, so its default range is limited. */
const POOL_DEFAULT_MS = 14 * DAY_MS;
/** A pool's replays share one forecast for each member and tick. This many take about 1 GB. */
const MOST_POOL_FORECASTS = 400_000;

function defaultStart(histories: readonly Series[], startMs: number, endMs: number): number {
  const afterLearningMs = startMs + Math.min(LEARNING_MS, (endMs - startMs) / 2);
  const fineFromMs = max(histories, ({ coarseUntilMs }) => coarseUntilMs) ?? startMs;
  return endMs - fineFromMs >= ENOUGH_FINE_HISTORY_MS ? Math.max(afterLearningMs, fineFromMs) : afterLearningMs;
}

/** The time to replay for targets that are replayed together. It starts at a tick. */
export function replayRange(
  histories: readonly Series[],
  target: TargetConfig,
  wantedMs?: number,
  longestDefaultMs = Infinity,
): TimeRange {
  const startMs = min(histories, (series) => series.startMs)!;
  const toMs = max(histories, (series) => sampleTime(series, series.rates.length - 1))!;
  const earliestMs = wantedMs ?? Math.max(defaultStart(histories, startMs, toMs), toMs - longestDefaultMs);
  const fromMs = tickOf(target, earliestMs + target.intervalMs - 1);
  if (fromMs > startMs && fromMs + target.intervalMs <= toMs) return { fromMs, toMs };
  const history = `${isoTime(startMs)} to ${isoTime(toMs)}`;
  const message = `There is nothing to replay from ${isoTime(fromMs)}: the history runs from ${history}. Set --from inside it, with some history before it to learn from.`;
  throw new TargetError("no-forecast", message);
}

/** The time to replay for the members of a pool. */
export function poolRange(histories: readonly Series[], target: TargetConfig, wantedMs?: number): TimeRange {
  const longestMs = Math.floor(MOST_POOL_FORECASTS / histories.length) * target.intervalMs;
  const range = replayRange(histories, target, wantedMs, Math.min(POOL_DEFAULT_MS, longestMs));
  if (range.toMs - range.fromMs <= longestMs) return range;
  throw new TargetError(
    "no-forecast",
    `That range is too long to replay for a pool of ${histories.length} targets. Set --from to ${isoTime(range.toMs - longestMs)} or later, or leave it out.`,
  );
}

/** The time of each tick, including both ends of the range. */
export function ticksIn({ fromMs, toMs }: TimeRange, { intervalMs }: TargetConfig): number[] {
  return steps(fromMs, toMs + 1, intervalMs);
}
