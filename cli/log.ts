import { pino } from "pino";
import type { TargetResult } from "../src/floor/result.ts";

const LEVELS = { ok: "info", degraded: "warn", failed: "error" } as const;

/** One JSON line a record, on stderr. */
export const log = pino(
  { base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
  process.stderr,
);

export function logResult({ name, message, ...details }: TargetResult): void {
  log[LEVELS[details.status]]({ target: name, ...details }, message);
}
