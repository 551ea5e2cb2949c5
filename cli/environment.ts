import type { Config } from "../src/config/resolve.ts";
import { UsageError } from "../src/errors.ts";
import { connectSlack, type Slack } from "../src/slack/client.ts";

/** Secrets made with `echo` end in a newline. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** The message leaves the value out, since these URLs hold secrets. */
export function urlVariable(name: string, ...protocols: string[]): string | undefined {
  const value = variable(name);
  if (value === undefined || protocols.includes(URL.parse(value)?.protocol.slice(0, -1) ?? "")) return value;
  throw new UsageError(`${name} is not a URL that starts with ${protocols.join(":// or ")}://. Check its value.`);
}

/** Undefined where Slack is not set up. A bot token comes before a webhook. */
export function slackFromEnvironment({ slackChannel: channel }: Config): Slack | undefined {
  const [botToken, webhookUrl] = [variable("SLACK_BOT_TOKEN"), urlVariable("SLACK_WEBHOOK_URL", "https", "http")];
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
