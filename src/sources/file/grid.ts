import { bisectLeft, cumsum, greatest, max, min } from "d3-array";
import { UsageError } from "../../errors.ts";
import type { Series } from "../../series.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from "../../time.ts";
import { span } from "../../wording.ts";

export type Sample = [timeMs: number, value: number];

const MAX_SPAN_MS = 3 * 366 * DAY_MS;
// Scrape times wobble: a stamp this share of a step late still belongs to that step.
const JITTER = 0.1;

/** Oldest first. A repeated row is dropped; two values for one time are refused. */
export function inOrder(samples: Sample[]): Sample[] {
  const sorted = samples.toSorted(([first], [second]) => first - second);
  return sorted.filter(([timeMs, value], index) => {
    const [previousMs, previous] = sorted[index - 1] ?? [];
    if (previousMs === timeMs && previous !== value) {
      throw new UsageError(
        `${isoTime(timeMs)} has two values, ${previous} and ${value}. Give each row its time of day and each series its own column or, ` +
          "if these are local times around a clock change, name their zone with --timezone.",
      );
    }
    return previousMs !== timeMs;
  });
}

/** The regular spacing that covers most of the time, so that two days of fine rows do not outvote two weeks of coarse ones. */
function usualStepMs(samples: Sample[]): number {
  const gapsMs = Float64Array.from(samples.slice(1), ([timeMs], index) => timeMs - samples[index]![0]);
  const regularMs = gapsMs
    .filter((gapMs, index) => Math.abs(gapMs - gapsMs[index - 1]!) <= JITTER * gapMs && gapMs <= (1 + JITTER) * HOUR_MS)
    .toSorted();
  const coveredMs = cumsum(regularMs);
  const isRegular = regularMs.length >= gapsMs.length / 2;
  const medianMs = isRegular
    ? regularMs[bisectLeft(coveredMs, coveredMs.at(-1)! / 2)]!
    : gapsMs.toSorted()[Math.floor((gapsMs.length - 1) / 2)]!;
  const wholeMinutesMs = Math.max(1, Math.round(medianMs / MINUTE_MS)) * MINUTE_MS;
  const isWhole = medianMs < MINUTE_MS || Math.abs(medianMs - wholeMinutesMs) <= 3 * SECOND_MS;
  return isWhole ? wholeMinutesMs : Math.round(medianMs / SECOND_MS) * SECOND_MS;
}

/**
 * Lays columns of ordered samples on even steps of a minute or more, and adds them up there, since pods are scraped at
 * different moments. Absent rows stay unknown; finer ones are averaged.
 */
export function toSeries(columns: Sample[][]): Series {
  const samples = greatest(columns, ({ length }) => length) ?? [];
  if (samples.length < 2) throw new UsageError("it needs at least two rows with a rate. Export a longer range.");
  const [firstMs, lastMs] = [min(columns, (column) => column[0]?.[0])!, max(columns, (column) => column.at(-1)?.[0])!];
  if (lastMs - firstMs > MAX_SPAN_MS) {
    const range = `${isoTime(firstMs)} to ${isoTime(lastMs)}`;
    throw new UsageError(`it runs from ${range}, over the limit of 3 years. Look for a mistyped date, or cut it.`);
  }
  const stepMs = usualStepMs(samples);
  if (stepMs > HOUR_MS) {
    throw new UsageError(
      `its rows are ${span(stepMs)} apart, too coarse to time a peak. Export it at a step of 1 hour or less.`,
    );
  }
  // Steps lie on the clock's own grid unless the file clearly keeps another.
  const roundMs = Math.ceil(firstMs / stepMs - JITTER) * stepMs;
  const startMs = (roundMs - firstMs <= JITTER * stepMs || stepMs === MINUTE_MS ? roundMs : firstMs) - stepMs;
  const indexOf = (timeMs: number): number => Math.max(0, Math.ceil((timeMs - startMs) / stepMs - JITTER) - 1);

  const rates = new Float64Array(indexOf(lastMs) + 1).fill(NaN);
  for (const column of columns) {
    let [sum, count] = [0, 0];
    column.forEach(([timeMs, value], row) => {
      const index = indexOf(timeMs);
      [sum, count] = [sum + value, count + 1];
      if (indexOf(column[row + 1]?.[0] ?? Infinity) === index) return;
      rates[index] = (rates[index] || 0) + sum / count;
      [sum, count] = [0, 0];
    });
  }
  return { startMs, stepMs, rates };
}
