import { bisect, max, min, sum } from "d3-array";
import type { Series } from "../../series.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from "../../time.ts";
import { span } from "../../wording.ts";
import { type Column, type FileHints, OR_A_LOG, refuse, type Samples } from "./contract.ts";
import { pick, sortedPositions } from "./positions.ts";
import { TOO_LONG } from "./timestamps.ts";

const [MAX_SPAN_MS, MAX_STEPS] = [3 * 366 * DAY_MS, 5e6];
/** Scrape times vary: a sample that is late by this share of a step still belongs to that step. */
const JITTER = 0.1;
const TWO_VALUES = `Give each row its time of day and each series its own column. Around a clock change, add --timezone. ${OR_A_LOG}`;

/** Oldest first. A repeated row is dropped; two values for one time are refused. */
export function inOrder(column: Column): Column {
  const { timesMs, values } = column;
  if (timesMs.every((timeMs, row) => row === 0 || timeMs > timesMs[row - 1]!)) return column;
  const sorted = sortedPositions(timesMs);
  let count = 0;
  for (const row of sorted) {
    const previous = sorted[count - 1] ?? -1;
    if (timesMs[row] !== timesMs[previous]) sorted[count++] = row;
    else if (values[row] !== values[previous])
      refuse(`${isoTime(timesMs[row]!)} has two values, ${values[previous]} and ${values[row]}. ${TWO_VALUES}`);
  }
  const rows = sorted.subarray(0, count);
  return { ...column, timesMs: pick(timesMs, rows), values: pick(values, rows) };
}

function roundStep(gapMs = MINUTE_MS): number {
  const minutesMs = Math.max(1, Math.round(gapMs / MINUTE_MS)) * MINUTE_MS;
  return Math.abs(gapMs - minutesMs) <= 3 * SECOND_MS ? minutesMs : Math.round(gapMs / SECOND_MS) * SECOND_MS || gapMs;
}

/** The time that one row covers, and whether the rows are as evenly spaced as a monitoring system's. */
export function findRowStep(timesMs: Float64Array, hints: FileHints): [rowStepMs: number, isEven: boolean] {
  const gapsMs = timesMs.toSorted().map((timeMs, row, sorted) => timeMs - (sorted[row - 1] ?? timeMs));
  const isSteady = (gapMs: number, row: number): boolean => Math.abs(gapMs - gapsMs[row - 1]!) <= JITTER * gapMs;
  const steadyMs = gapsMs.map((gapMs, row) => (isSteady(gapMs, row) && gapMs <= 1.1 * HOUR_MS ? gapMs : 0)).sort();
  const sortedMs = gapsMs.subarray(bisect(gapsMs.sort(), 0));
  // Where a coarse and a fine export were joined, the usual step is the one that covers most of the time.
  let halfMs = sum(steadyMs) / 2;
  const isRegular = halfMs > 0 && steadyMs.length - bisect(steadyMs, 0) >= sortedMs.length / 2;
  const usualMs = isRegular ? roundStep(steadyMs.find((gapMs) => (halfMs -= gapMs) <= 0)) : 0;
  // Where rows are absent, every gap is a multiple of the finest step.
  const shortMs = roundStep(sortedMs[Math.floor(sortedMs.length / 20)]);
  const offGrid = sum(sortedMs, (gapMs) => Number(Math.abs(gapMs / shortMs - Math.round(gapMs / shortMs)) > JITTER));
  const finestMs = offGrid <= sortedMs.length / 10 ? shortMs : 0;
  const stepMs = hints.values === "per-step" ? finestMs || usualMs : usualMs || finestMs;
  if (hints.values === "per-step" && !hints.gaps && (stepMs === 0 || usualMs > 1.5 * stepMs))
    refuse("its rows are unevenly spaced. If absent rows mean no requests, add --gaps zero. If not, export one step.");
  return [stepMs || roundStep(sortedMs[(sortedMs.length - 1) >> 1]), stepMs >= 5 * SECOND_MS];
}

/** Adds up each group of ordered samples on one grid, with steps of a minute or more. Finer rows are averaged. */
export function toSeries(groups: Samples[][], rowStepMs: number, { values: kind, gaps }: FileHints): Series[] {
  const firstMs = min(groups.flat(), ({ timesMs }) => timesMs[0]) ?? 0;
  const lastMs = max(groups.flat(), ({ timesMs }) => timesMs.at(-1)) ?? 0;
  if (lastMs === firstMs)
    refuse("it needs at least two rows with a rate, or two whole minutes. Export a longer range.");
  if (lastMs - firstMs > MAX_SPAN_MS) refuse(`it runs from ${isoTime(firstMs)} to ${isoTime(lastMs)}, ${TOO_LONG}`);
  const stepMs = Math.max(rowStepMs, MINUTE_MS);
  if (stepMs > HOUR_MS) refuse(`a step of ${span(stepMs)} is too coarse to time a peak. Export one of 1 hour or less.`);
  // Steps end at round times, unless the file clearly uses others.
  const roundMs = Math.ceil(firstMs / stepMs - JITTER) * stepMs;
  const startMs = (roundMs - firstMs <= JITTER * stepMs || stepMs === MINUTE_MS ? roundMs : firstMs) - stepMs;
  const indexOf = (timeMs: number): number =>
    Math.max(0, Math.ceil((timeMs - startMs - JITTER * rowStepMs) / stepMs) - 1);
  if (indexOf(lastMs) * groups.length > MAX_STEPS) refuse("its targets have over 5 million steps in all. Shorten it.");
  // Counts cover the whole step however many rows it has, if absent rows mean no requests.
  const countedRows = gaps === "zero" && kind === "per-step" ? stepMs / rowStepMs : 0;
  const fixedDivisor = kind === "request-log" ? stepMs / SECOND_MS : countedRows;
  const leastRows = gaps === "zero" && kind !== "counter" ? Math.floor(stepMs / rowStepMs) : 0;
  return groups.map((group) => {
    const rates = new Float64Array(indexOf(lastMs) + 1).fill(NaN);
    for (const { timesMs, values } of group) {
      for (let [row, total, count] = [0, 0, 0]; row < values.length; row++) {
        const index = indexOf(timesMs[row]!);
        if (!Number.isNaN(values[row])) [total, count] = [total + values[row]!, count + 1];
        if (count === 0 || indexOf(timesMs[row + 1] ?? Infinity) === index) continue;
        rates[index] = (rates[index] || 0) + total / (fixedDivisor || Math.max(count, leastRows));
        total = count = 0;
      }
    }
    return { startMs, stepMs, rates };
  });
}
