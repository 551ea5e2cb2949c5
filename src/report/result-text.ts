import type { TargetResult } from "../floor/result.ts";
import { type Colors, noticeLines } from "./terminal.ts";

function outcome({ floor, previous = floor ?? 0, applied = previous }: TargetResult): string {
  if (floor === null) return "no floor set";
  const done = applied === previous ? `floor ${applied}` : `floor ${previous} -> ${applied}`;
  return applied === floor ? done : `${done}, observing: would set ${floor}`;
}

export function resultText(result: TargetResult, colors: Colors): string {
  const { name, status, reason, message, notices } = result;
  const flag = status === "ok" ? "" : ` ${(status === "failed" ? colors.red : colors.yellow)(status.toUpperCase())}`;
  const headline = `${colors.bold(name)}:${flag} ${outcome(result)} (${reason}). ${message}`;
  return [headline, ...noticeLines(notices, message, colors)].join("\n");
}
