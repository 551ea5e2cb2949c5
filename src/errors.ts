import type { NoticeCode } from "./floor/reasons.ts";

/** Wrong flags, config or input file. Nothing was changed. */
export class UsageError extends Error {}

/** One target cannot be served; the others go on. The message names the cause and the next step. */
export class TargetError extends Error {
  readonly code: NoticeCode;

  constructor(code: NoticeCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: NoticeCode[]): error is TargetError {
  return error instanceof TargetError && codes.includes(error.code);
}
