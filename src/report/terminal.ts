import Table from "cli-table3";
import type { Colors } from "picocolors/types.js";
import type { ReportTable } from "./figures.ts";
import { NOTICE_STATUS, type Notice } from "../floor/reasons.ts";

export type { Colors };

const BARS = "▁▂▃▄▅▆▇█";
const BORDERS = ["top", "bottom", "left", "right", "mid"].flatMap((side) =>
  ["", "-mid", "-left", "-right"].map((part) => [side + part, ""]),
);

/** Each bar shows the highest of its values, so that a short peak is not averaged away. */
export function sparkline(values: ArrayLike<number>, width: number, top: number): string {
  const all = Array.from(values);
  return Array.from({ length: width }, (_, bar) => {
    const first = Math.floor((bar * all.length) / width);
    const highest = Math.max(...all.slice(first, Math.max(first + 1, ((bar + 1) * all.length) / width)));
    return BARS[Math.min(BARS.length - 1, Math.round((highest / top || 0) * (BARS.length - 1)))];
  }).join("");
}

export function table(head: string[], rows: string[][], rightAligned: number[], colors: Colors): string {
  const layout = new Table({
    chars: { ...Object.fromEntries(BORDERS), middle: "" },
    style: { head: [], border: [], "padding-left": 2, "padding-right": 0, compact: true },
    colAligns: head.map((_, column) => (rightAligned.includes(column) ? "right" : "left")),
  });
  layout.push(head.map(colors.dim), ...rows);
  return layout.toString().replaceAll(/ +$/gm, "");
}

export function reportTable({ head, rows, totals, firstNumber }: ReportTable, colors: Colors): string {
  const numbers = [...head.keys()].slice(firstNumber);
  return table(head, [...rows, ...totals.map((row) => row.map(colors.bold))], numbers, colors);
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** Leaves out a notice that the headline already shows. */
export function noticeLines(notices: Notice[], headline: string, colors: Colors): string[] {
  return notices
    .filter(({ message }) => message !== headline)
    .map(
      ({ code, message }) => `  ${(NOTICE_STATUS[code] === "failed" ? colors.red : colors.yellow)(code)}: ${message}`,
    );
}
