import type { Figures } from "../journal/figures.ts";
import { DEFAULTS, type Target } from "../target.ts";
import { MINUTE_MS } from "../time.ts";
import { percent, span } from "../wording.ts";
import { gpuHoursAndCost, hours, warmPoolNote } from "./cost.ts";

/** A table that is printed as text and drawn on pages. */
export interface ReportTable {
  head: string[];
  rows: string[][];
  /** Rows that add up others. They come last. */
  totals: string[][];
  /** The columns before this one hold words, and the others hold numbers. */
  firstNumber: number;
}

export const UNKNOWN = "-";

export function orUnknown(value: number | null | undefined, format: (value: number) => string): string {
  return value === null || value === undefined ? UNKNOWN : format(value);
}

/** Removes each column that no row has a value for. */
export function withoutEmptyColumns({ head, rows, totals, firstNumber }: ReportTable): ReportTable {
  const isKept = head.map((_, column) => [...rows, ...totals].some((row) => row[column] && row[column] !== UNKNOWN));
  const keep = (row: string[]): string[] => row.filter((_, column) => isKept[column]);
  const wordColumns = isKept.slice(0, firstNumber).filter(Boolean).length;
  return { head: keep(head), rows: rows.map(keep), totals: totals.map(keep), firstNumber: wordColumns };
}

type Priced = Pick<Target, "currency" | "pool">;

/** A sentence about a part of the recorded time, unless that part is all of it. */
function partOf(partHours: number, recordedHours: number, sentence: (part: string) => string): string[] {
  const [part, whole] = [hours(partHours), hours(recordedHours)];
  return part === whole ? [] : [sentence(`${part} of the ${whole} recorded hours`)];
}

function savingSentences(
  { simulated, recordedHours }: Figures,
  targets: readonly Priced[],
  currency: string,
): string[] {
  if (!simulated) return [];
  const { savedGpuHours, savedCost, earlierLateShare } = simulated;
  const isExtra = hours(savedGpuHours).startsWith("-");
  const sign = isExtra ? -1 : 1;
  const amount = gpuHoursAndCost(sign * savedGpuHours, savedCost && sign * savedCost, currency);
  const late = `With that set-up, ${percent(earlierLateShare)} of requests would have been late.`;
  return [
    `${isExtra ? "Extra cost" : "Saving"} against the earlier set-up (simulated): ${amount}. ${late}`,
    ...partOf(
      simulated.comparedHours,
      recordedHours,
      (part) =>
        `This comparison covers ${part}. In the others, Forewarm's floor did not apply, or demand or capacity was unknown.`,
    ),
    ...warmPoolNote(targets),
  ];
}

/** Use, shortage and saving, a sentence or two each. */
export function figureSentences(figures: Figures, targets: readonly Priced[]): string[] {
  const currency = targets[0]?.currency ?? DEFAULTS.currency;
  const { recordedHours, measuredHours, gpuHours, cost, unpricedGpuHours, minutesShort, shortShare, lateShare } =
    figures;
  if (gpuHours === null) return ["Nothing was recorded."];
  const short =
    minutesShort === 0
      ? "Demand was never above the ready capacity."
      : `Demand was above the ready capacity for ${span((minutesShort ?? 0) * MINUTE_MS)} (${percent(shortShare ?? 0)} of the time), so ${percent(lateShare ?? 0)} of requests were late.`;
  return [
    `Used: ${gpuHoursAndCost(gpuHours, cost, currency)}.`,
    ...(cost !== null && unpricedGpuHours > 0
      ? [`Costs leave out ${hours(unpricedGpuHours)} GPU-hours that have no gpuHourPrice.`]
      : []),
    ...(minutesShort === null
      ? []
      : [short, ...partOf(measuredHours, recordedHours, (part) => `Demand and capacity were known for only ${part}.`)]),
    ...savingSentences(figures, targets, currency),
  ];
}
