import { bisectLeft, sort, sum } from "d3-array";
import type { Column } from "./contract.ts";

function valueAt({ timesMs, values }: Column, timeMs: number): number {
  const row = bisectLeft(timesMs, timeMs);
  return timesMs[row] === timeMs ? values[row]! : 0;
}

/** Half a unit in a number's last significant digit. */
function roundingError(value: number): number {
  const [digits = "", exponent] = Number(Math.abs(value).toPrecision(9)).toExponential().replace(".", "").split("e");
  return value && 5 * 10 ** (Number(exponent) - digits.length);
}

/** Leaves out a column that equals the sum of the others in nearly every row. Two equal columns may be pods, and stay. */
export function withoutTotal(columns: Column[]): Column[] {
  const [total, ...parts] = sort(columns, ({ values }) => -sum(values));
  const [size = 0, ...sizes] = [total!, ...parts].map(({ values }) => sum(values));
  if (!(Math.abs(size - sum(sizes)) < (size - sizes[0]!) / 10)) return columns;
  const sampleMs = total!.timesMs.filter((_, row, { length }) => row % Math.ceil(length / 200) === 0);
  const misfitsMs = sampleMs.filter((timeMs) => {
    const cells = [-valueAt(total!, timeMs), ...parts.map((part) => valueAt(part, timeMs))];
    return Math.abs(sum(cells)) > sum(cells, roundingError);
  });
  return misfitsMs.length > sampleMs.length / 20 ? columns : columns.filter((column) => column !== total);
}
