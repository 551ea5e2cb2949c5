import fetch, { type Response } from "node-fetch";
import pRetry from "p-retry";
import { setTimeout as delay } from "node:timers/promises";
import { SlackError } from "../errors.ts";
import type { SlackMessage } from "../report/slack/blocks.ts";
import { SECOND_MS } from "../time.ts";

export type SlackSettings = { timeoutMs?: number } & (
  { webhookUrl: string } | { botToken: string; channel: string; apiUrl: string }
);

export interface Slack {
  /** `plainer` is sent instead if Slack refuses the first message's blocks. */
  post(message: SlackMessage, plainer?: SlackMessage): Promise<void>;
}

const TIMEOUT_MS = 10 * SECOND_MS;
const LONGEST_WAIT_MS = 30 * SECOND_MS;
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$|CERT|SIGN/;

/** A webhook answers in plain text; the Web API answers 200 with `ok: false`. */
function errorCodeIn(body: string): string | undefined {
  const code = body.startsWith("{") ? /"error"\s*:\s*"([^"]*)"/.exec(body)?.[1] : body;
  return code && /^[a-z_]{1,60}$/.test(code) ? code : undefined;
}

async function check(response: Response): Promise<void> {
  const { ok, status, headers } = response;
  const body = (await response.text()).trim();
  if (ok && (body === "ok" || /^\{.*"ok"\s*:\s*true/s.test(body))) return;
  const code = errorCodeIn(body);
  const said = `Slack answered ${status}${code ? ` (${code})` : ""}.`;
  if (status === 429 || status >= 500) {
    throw new SlackError("temporary", `${said} Try again later.`, Number(headers.get("retry-after")) * SECOND_MS || 0);
  }
  if (code?.startsWith("invalid_blocks")) throw new SlackError("invalid-blocks", said);
  throw new SlackError("refused", `${said} Check the webhook or token, and that the app is in the channel.`);
}

async function send(settings: SlackSettings, message: SlackMessage): Promise<void> {
  const isBot = "botToken" in settings;
  try {
    const response = await fetch(isBot ? `${settings.apiUrl}/chat.postMessage` : settings.webhookUrl, {
      method: "POST",
      headers: {
        "content-type": "application/json; charset=utf-8",
        ...(isBot && { authorization: `Bearer ${settings.botToken}` }),
      },
      body: JSON.stringify({ ...message, ...(isBot && { channel: settings.channel }) }),
      redirect: "manual",
      size: 2 ** 20,
      signal: AbortSignal.timeout(settings.timeoutMs ?? TIMEOUT_MS),
    });
    await check(response);
  } catch (error) {
    if (error instanceof SlackError) throw error;
    const { code = "" } = error as { code?: string };
    if (NEVER_SENT.test(code))
      throw new SlackError("temporary", `Slack cannot be reached (${code}). Check the network.`);
    throw new SlackError("unanswered", "Slack gave no answer, so the message may or may not have arrived.");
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
    post: (message, plainer) =>
      sendWithRetries(settings, message).catch((error: unknown) => {
        if (plainer && error instanceof SlackError && error.kind === "invalid-blocks")
          return sendWithRetries(settings, plainer);
        throw error;
      }),
  };
}
