import type { Notice, NoticeCode } from "./floor/reasons.ts";
import { redact } from "./secrets.ts";

/** Text from other servers reaches notices, Events and the store only inside errors, so secrets are removed here. */
export class ExpectedError extends Error {
  constructor(message: string) {
    super(redact(message));
  }
}

/** Wrong flags, config or input file. Nothing was changed. */
export class UsageError extends ExpectedError {}

/** One target cannot be served; the others go on. The message names the cause and the next step. */
export class TargetError extends ExpectedError {
  readonly code: NoticeCode;

  constructor(code: NoticeCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return redact(error instanceof Error ? error.message : String(error));
}

export function noticeOf(error: unknown): Notice {
  if (error instanceof TargetError) return { code: error.code, message: error.message };
  return { code: "internal-error", message: `${messageOf(error)}. This is a bug in Forewarm; please report it.` };
}

export function hasCode(error: unknown, ...codes: NoticeCode[]): error is TargetError {
  return error instanceof TargetError && codes.includes(error.code);
}

/** A post to Slack failed. Only with the kind "unanswered" may the message have arrived. */
export class SlackError extends ExpectedError {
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
