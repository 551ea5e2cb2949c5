import type { Config } from "../src/config/resolve.ts";
import { UsageError } from "../src/errors.ts";
import { registerSecret, registerUrl } from "../src/secrets.ts";
import { connectSlack, type Slack } from "../src/slack/client.ts";

/** Secrets made with `echo` end in a newline. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** Its errors leave the value out, since these URLs hold secrets. */
export function urlVariable(name: string, ...protocols: string[]): string | undefined {
  const value = variable(name);
  if (value === undefined) return undefined;
  const url = URL.parse(value);
  const advice = "In a password, write % as %25, # as %23, / as %2F and ? as %3F.";
  if (!url || !protocols.includes(url.protocol.slice(0, -1)))
    throw new UsageError(`${name} is not a URL that starts with ${protocols.join(":// or ")}://. ${advice}`);
  if (!hasValidCredentials(url)) throw new UsageError(`${name} has a special character in its credentials. ${advice}`);
  registerUrl(url);
  return value;
}

/** An unescaped / or # ends the host early, and part of the password would be printed as its name or port. */
function hasValidCredentials({ username, password, pathname, search, hash }: URL): boolean {
  try {
    decodeURIComponent(`${username}:${password}`);
    return !`${pathname}${search}${hash}`.includes("@");
  } catch {
    return false;
  }
}

/** Undefined where Slack is not set up. A bot token is preferred to a webhook. */
export function slackFromEnvironment({ slackChannel: channel }: Config): Slack | undefined {
  const [botToken, webhookUrl] = [variable("SLACK_BOT_TOKEN"), urlVariable("SLACK_WEBHOOK_URL", "https", "http")];
  registerSecret(botToken);
  // A webhook's secret is the last part of its path.
  registerSecret(webhookUrl && /[^/]{12,}$/.exec(new URL(webhookUrl).pathname)?.[0]);
  if (botToken && channel) {
    if (!/^[!-~]+$/.test(botToken)) throw new UsageError("SLACK_BOT_TOKEN must hold the token alone, on one line.");
    return connectSlack({
      botToken,
      channel,
      apiUrl: urlVariable("SLACK_API_URL", "https", "http") ?? "https://slack.com/api",
    });
  }
  if (webhookUrl) return connectSlack({ webhookUrl });
  if (botToken) throw new UsageError("SLACK_BOT_TOKEN is set, so the config needs slack.channel.");
  return undefined;
}

export function isReleaseForced(): boolean {
  return variable("FOREWARM_FORCE_RELEASE") === "true";
}

/** Workers on one queue must have one config, so installs that share a Redis each need a name. */
export function queueName(): string {
  return variable("FOREWARM_QUEUE") ?? "forewarm";
}

/** Only the install that owns an autoscaler may change it, so installs that share a cluster each need a name. */
export function installName(): string {
  return variable("FOREWARM_INSTALL") ?? "forewarm";
}
