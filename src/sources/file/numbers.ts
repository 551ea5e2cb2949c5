import { UsageError } from "../../errors.ts";
import type { Cell } from "./timestamps.ts";

export type DecimalMark = "point" | "comma";

const ABSENT = /^(|-|–|—|null|none|n\/?a|#n\/a|undefined|no data|nan|[+-]?(inf|infinity|∞))( ?req\/s)?$/i;
// Grafana's formatted values, such as "1.23K req/s" and "12.3 m". Case matters: m is a thousandth, M a million.
const FORMATTED =
  /^(?<digits>[+-]?[\d.,'’\s]*\d[.,]?)(?<exponent>[eE][+-]?\d+)?\s*(?<scale>Mil|Bil|[kKMmμ])?\s*(?:(?:req|ops|c)?\/(?:s|m|min)|rps|rpm)?$/;
const SCALES: Record<string, number> = { μ: 1e-6, m: 1e-3, k: 1e3, K: 1e3, M: 1e6, Mil: 1e6, Bil: 1e9 };
const SPELLINGS = {
  point: { pattern: /^[+-]?(\d*|[1-9]\d{0,2}([,'’\s]\d{2,3})*[,'’\s]\d{3})(\.\d*)?$/, grouping: /[,'’\s]/g },
  comma: { pattern: /^[+-]?(\d*|[1-9]\d{0,2}([.'’\s]\d{3})+)(,\d*)?$/, grouping: /[.'’\s]/g },
};

/** NaN for an absent value; undefined for one that is not a number with this decimal mark. */
function readNumber(text: string, mark: DecimalMark): number | undefined {
  const { digits, exponent = "", scale = "" } = (text.length < 60 && FORMATTED.exec(text)?.groups) || {};
  if (digits === undefined) return ABSENT.test(text) ? NaN : undefined;
  const { pattern, grouping } = SPELLINGS[mark];
  if (!pattern.test(digits)) return undefined;
  return Number(digits.replaceAll(grouping, "").replace(",", ".") + exponent) * (SCALES[scale] ?? 1);
}

export function looksLikeNumber(text: string): boolean {
  return text.length < 60 && FORMATTED.test(text);
}

/** The decimal mark is told by the whole column, or by the user. */
export function readNumbers(cells: Cell[], delimiter: string, given: DecimalMark | undefined): number[] {
  // A semicolon, a comma, or 987 beside it hints at a country where 1.234 is over a thousand.
  const mayBeComma = delimiter === ";" || cells.some(({ text }) => /,|^[1-9]\d\d$/.test(text));
  const marks: DecimalMark[] = given ? [given] : mayBeComma ? ["point", "comma"] : ["point"];
  const readings = marks.map((mark) => cells.map(({ text }) => readNumber(text, mark)));
  const [first, second] = readings.filter((reading): reading is number[] => !reading.includes(undefined));
  if (!first) {
    const { line, text } = cells[Math.max(...readings.map((reading) => reading.indexOf(undefined)))]!;
    const advice = "Write requests a second, such as 12.5, or leave the cell empty.";
    throw new UsageError(`line ${line}: "${text.slice(0, 60)}" is not a rate that fits the other rows. ${advice}`);
  }
  const unclear = second && cells.find((_, index) => !Object.is(first[index], second[index]));
  if (unclear) {
    const advice = "Add --decimal point or --decimal comma.";
    throw new UsageError(`line ${unclear.line}: "${unclear.text}" could hold a decimal mark or thousands. ${advice}`);
  }
  return first;
}
