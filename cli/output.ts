import picocolors from "picocolors";
import type { TargetResult } from "../src/floor/result.ts";

export const EXIT = { done: 0, failed: 1, usage: 2 };

// Node's check honours NO_COLOR and TERM=dumb; a pipe has no such method.
export const colors = picocolors.createColors(process.stdout.isTTY === true && process.stdout.hasColors());

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

export function exitCodeFor(results: readonly Pick<TargetResult, "status">[]): number {
  return results.some(({ status }) => status === "failed") ? EXIT.failed : EXIT.done;
}
