import { UsageError } from "../../errors.ts";

/** What the user says about a file that can be read in more than one way. */
export interface FileHints {
  timezone: string;
  dateOrder?: "day-first" | "month-first";
  decimal?: "point" | "comma";
  column?: string;
  sum?: boolean;
  values?: "rate" | "counter" | "per-minute" | "per-step" | "request-log";
  gaps?: "unknown" | "zero";
}

export type Samples = Record<"timesMs" | "values", Float64Array>;
/** One series. `unit` is all the text that may state its unit. Its `error` matters only if it is chosen. */
export type Column = Samples & { name: string; unit: string; error?: string };
/** `timesMs` has the times of the rows, where all columns share them. */
export type Parsed = { columns: Column[]; timesMs?: Float64Array };

export const OR_A_LOG = "If each row is one request, add --values request-log to count the rows.";

export function refuse(message: string): never {
  throw new UsageError(message);
}

export function quote(text: string, line: number): string {
  return `line ${line}: "${text.slice(0, 60)}"`;
}
