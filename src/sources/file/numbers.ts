import { type FileHints, quote } from "./contract.ts";

export const ABSENT = /^(|-|–|—|null|none|n\/?a|#n\/a|undefined|no data|nan|[+-]?(inf|infinity|∞))( ?req\/s)?$/i;
// Grafana's formatted values, such as "1.23K req/s" and "12.3 m". Case matters: m is a thousandth, M a million.
export const NUMBER =
  /^([+-]?[\d.,'’\s]{0,50}\d[.,]?)(?:[eE]([+-]?\d+))?\s?(Mil|Bil|[kKMmμ])?\s?((?:req|ops|c)?\/(?:s|m|min)|rps|rpm)?$/;
const EXPONENTS: Record<string, number> = { μ: -6, m: -3, k: 3, K: 3, M: 6, Mil: 6, Bil: 9 };
const SPELLINGS = {
  point: { pattern: /^[+-]?(\d*|[1-9]\d{0,2}([,'’\s]\d{2,3})*[,'’\s]\d{3})(\.\d*)?$/, grouping: /[,'’\s]/g },
  comma: { pattern: /^[+-]?(\d*|[1-9]\d{0,2}([.'’\s]\d{3})+)(,\d*)?$/, grouping: /[.'’\s]/g },
};

export interface NumberColumn {
  add(text: string, row: number, line: number): void;
  /** The rows that have a value, and the unit that the cells state, such as "req/s". */
  finish(): { rows: Uint32Array; values: Float64Array; unit: string; error?: string };
}

function copyInto<List extends Uint32Array | Float64Array>(larger: List, list: List): List {
  larger.set(list);
  return larger;
}

/** Reads a column with both decimal marks, until a cell rules one out. */
export function numberColumn(delimiter: string, given: FileHints["decimal"]): NumberColumn {
  let rows = new Uint32Array(16);
  const spellings = given ? [SPELLINGS[given]] : Object.values(SPELLINGS);
  let readings = spellings.map(({ pattern, grouping }) => ({ pattern, grouping, values: new Float64Array(16) }));
  let [count, unit, invalid, ambiguous, mayBeComma] = [0, "", "", "", delimiter === ";"];
  const append = (row: number, digits: string, exponent: number): void => {
    if (count === rows.length) {
      rows = copyInto(new Uint32Array(4 * count), rows);
      for (const reading of readings) reading.values = copyInto(new Float64Array(4 * count), reading.values);
    }
    for (const { grouping, values } of readings)
      values[count] = Number(digits.replace(grouping, "").replace(",", ".") + (exponent ? `e${exponent}` : ""));
    rows[count++] = row;
    // A semicolon, a comma, or 987 beside it suggests a country where 1.234 is over a thousand.
    mayBeComma ||= /,|^[1-9]\d\d$/.test(digits);
  };
  const add: NumberColumn["add"] = (text, row, line) => {
    const [, digits, power = 0, scale = "", ownUnit = unit] = NUMBER.exec(text) ?? [];
    unit ||= ownUnit;
    const fitting = readings.filter(({ pattern }) => digits && ownUnit === unit && pattern.test(digits));
    if (fitting.length === 0 && !ABSENT.test(text))
      invalid ||= `${quote(text, line)} is not a rate like the other rows. Write a number such as 12.5, or nothing.`;
    if (fitting.length === 2 && /[.,]/.test(text))
      ambiguous ||= `${quote(text, line)} could hold a decimal mark or thousands. Add --decimal point or comma.`;
    if (fitting.length === 1 && readings.length === 2) readings = fitting;
    if (digits) append(row, digits, Number(power) + (EXPONENTS[scale] ?? 0));
  };
  const finish: NumberColumn["finish"] = () => {
    const error = invalid || (readings.length === 2 && mayBeComma ? ambiguous : "");
    return { rows: rows.subarray(0, count), values: readings[0]!.values.subarray(0, count), unit, error };
  };
  return { add, finish };
}
