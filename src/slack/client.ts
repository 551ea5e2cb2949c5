import fetch, { type Response } from "node-fetch";
import pRetry from "p-retry";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { SlackError } from "../errors.ts";
import { singleUseAgent } from "../http.ts";
import type { SlackMessage } from "../report/slack/blocks.ts";
import { redactOutput } from "../secrets.ts";
import { SECOND_MS } from "../time.ts";

export type SlackSettings = { timeoutMs?: number } & (
  { webhookUrl: string } | { botToken: string; channel: string; apiUrl: string }
);

export interface Slack {
  /** `fallback` is sent instead if Slack refuses the first message's blocks. */
  post(message: SlackMessage, fallback?: SlackMessage): Promise<void>;
}

const TIMEOUT_MS = 10 * SECOND_MS;
const LONGEST_WAIT_MS = 30 * SECOND_MS;

const errorCode = z.string().regex(/^[a-z_]{1,60}$/);
/** A webhook answers in plain text. The Web API answers in JSON, with status 200 even for an error. */
const replySchema = z.union([
  z.object({ ok: z.boolean(), error: errorCode.optional() }),
  errorCode.transform((text) => (text === "ok" ? { ok: true, error: undefined } : { ok: false, error: text })),
]);

function parseReply(body: string): z.output<typeof replySchema> | undefined {
  try {
    return replySchema.parse(body.startsWith("{") ? JSON.parse(body) : body);
  } catch {
    return undefined;
  }
}

async function check(response: Response): Promise<void> {
  const { ok, status, headers } = response;
  const reply = parseReply((await response.text()).trim());
  if (ok && reply?.ok) return;
  const answer = `Slack answered ${status}${reply?.error ? ` (${reply.error})` : ""}.`;
  if (status === 429 || status >= 500) {
    throw new SlackError(
      "temporary",
      `${answer} Try again later.`,
      Number(headers.get("retry-after")) * SECOND_MS || 0,
    );
  }
  if (reply?.error?.startsWith("invalid_blocks")) throw new SlackError("invalid-blocks", answer);
  throw new SlackError("refused", `${answer} Check the webhook or token, and that the app is in the channel.`);
}

function unreachable(cause: string, retryAfterMs?: number): SlackError {
  const message = `Slack cannot be reached (${cause}), so nothing was sent. Check the network and HTTPS_PROXY.`;
  return new SlackError("temporary", message, retryAfterMs);
}

async function send(settings: SlackSettings, message: SlackMessage): Promise<void> {
  const isBot = "botToken" in settings;
  const { timeoutMs = TIMEOUT_MS } = settings;
  const { agent, isConnected } = await singleUseAgent(timeoutMs);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(isBot ? `${settings.apiUrl}/chat.postMessage` : settings.webhookUrl, {
      method: "POST",
      headers: {
        "content-type": "application/json; charset=utf-8",
        ...(isBot && { authorization: `Bearer ${settings.botToken}` }),
      },
      body: redactOutput(JSON.stringify({ ...message, ...(isBot && { channel: settings.channel }) })),
      redirect: "manual",
      size: 2 ** 20,
      agent,
      signal,
    });
    if (!isConnected()) throw unreachable(`the proxy answered ${response.status}`);
    await check(response);
  } catch (error) {
    if (error instanceof SlackError) throw error;
    if (isConnected())
      throw new SlackError("unanswered", "Slack gave no answer, so the message may or may not have arrived.");
    // After a timeout, the next attempt is left to a later run.
    if (signal.aborted) throw unreachable("no connection in time", Infinity);
    // The error's message would quote the URL.
    throw unreachable((error as { code?: string }).code ?? "the connection failed");
  }
}

/** A request that got no answer is not repeated, since that could post twice. */
function sendWithRetries(settings: SlackSettings, message: SlackMessage): Promise<void> {
  return pRetry(() => send(settings, message), {
    retries: 3,
    minTimeout: 250,
    async shouldRetry({ error }) {
      if (!(error instanceof SlackError) || error.kind !== "temporary" || error.retryAfterMs > LONGEST_WAIT_MS)
        return false;
      await delay(error.retryAfterMs);
      return true;
    },
  });
}

export function connectSlack(settings: SlackSettings): Slack {
  return {
    post: (message, fallback) =>
      sendWithRetries(settings, message).catch((error: unknown) => {
        if (fallback && error instanceof SlackError && error.kind === "invalid-blocks")
          return sendWithRetries(settings, fallback);
        throw error;
      }),
  };
}
