import type { Notice, NoticeCode } from "./floor/reasons.ts";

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

export function noticeOf(error: unknown): Notice {
  if (error instanceof TargetError) return { code: error.code, message: error.message };
  return { code: "internal-error", message: `${messageOf(error)}. This is a bug in Forewarm; please report it.` };
}

export function hasCode(error: unknown, ...codes: NoticeCode[]): error is TargetError {
  return error instanceof TargetError && codes.includes(error.code);
}

/** Its text never quotes the request, whose URL or token is a secret. */
export class SlackError extends Error {
  readonly kind: "refused" | "invalid-blocks" | "temporary" | "unanswered";
  readonly retryAfterMs: number;

  constructor(kind: SlackError["kind"], message: string, retryAfterMs = 0) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

export function mayHaveArrived(error: unknown): boolean {
  return error instanceof SlackError && error.kind === "unanswered";
}
