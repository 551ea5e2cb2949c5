import { describe, expect, it } from "vitest";
import { alertMessage } from "../../src/report/slack/alert-message.ts";
import { reportMessage } from "../../src/report/slack/report-message.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { HOSTILE, morningReport } from "../support/reports.ts";
import { SECRET, startSlack } from "../support/slack.ts";

const report = await morningReport();
const message = reportMessage([report], true);

describe.each(["webhook", "bot token"])("posting through a %s", (way) => {
  async function connect(options = {}, secret = SECRET) {
    const standIn = await startSlack(options);
    const settings =
      way === "webhook"
        ? { webhookUrl: standIn.webhookUrl.replace(SECRET, secret) }
        : { botToken: secret, channel: "C1", apiUrl: standIn.apiUrl };
    return { ...standIn, slack: connectSlack({ ...settings, timeoutMs: 2000 }) };
  }

  it("stays within Slack's limits for 1 and for 200 targets", async () => {
    const { slack, messages } = await connect();
    const notices = [{ code: "no-gpu" as const, message: "😀".repeat(4000) }];
    const many = Array.from({ length: 200 }, (_, index) => ({
      ...report,
      name: `${index}-${"x".repeat(60)}`,
      notices: index % 2 ? notices : [],
    }));
    await slack.post(message);
    await slack.post(reportMessage(many, true));
    await slack.post(
      alertMessage(
        many.map(({ name }) => ({ target: name, isCleared: false, title: "Trouble", message: notices[0]!.message })),
      ),
    );
    expect(messages).toEqual([
      expect.stringContaining("data_visualization"),
      expect.stringContaining("100 of 200 targets need action"),
      expect.stringContaining("And 197 more"),
    ]);
  });

  it("draws the chart in text where Slack refuses its chart block", async () => {
    const { slack, messages } = await connect({ takesCharts: false });
    await slack.post(message, reportMessage([report], false));
    expect(messages).toEqual([expect.stringMatching(/[▁-█]{48}/)]);
  });

  it("retries a 500, and a 429 no sooner than Retry-After says", async () => {
    const { slack, messages, faults } = await connect();
    let limitedUntilMs = 0;
    faults.push(
      (response) => response.writeHead(429, { "retry-after": (limitedUntilMs = Date.now() + 1000) && 1 }).end(),
      (response) => response.writeHead(Date.now() < limitedUntilMs ? 403 : 500).end(),
    );
    await slack.post(message);
    expect(messages).toHaveLength(1);
  });

  it("does not repeat a request that hung, since it may have arrived", async () => {
    const { slack, messages, faults } = await connect();
    faults.push(() => {});
    await expect(slack.post(message)).rejects.toMatchObject({ kind: "unanswered" });
    expect(messages).toEqual([]);
  });

  it("fails on a refusal, and keeps the secret out of every error", async () => {
    const { slack, faults } = await connect({}, `${SECRET}-revoked`);
    const echo = (response) =>
      response.writeHead(404).end(`No ${response.req.url} for ${response.req.headers.authorization}`);
    faults.push(echo, (response) => response.destroy());
    for (const words of ["404", "no answer", "invalid_auth"]) {
      const error = await slack.post(message).catch((failure) => failure);
      expect(error.message).toContain(words);
      expect(JSON.stringify(error, Object.getOwnPropertyNames(error))).not.toContain(SECRET);
    }
  });
});

it("puts a name where Slack reads no markup, and escapes it where Slack does", () => {
  expect(message.text).toContain("&lt;!channel&gt;");
  expect(JSON.stringify(message.blocks)).toContain(HOSTILE);
  expect(JSON.stringify(message)).not.toMatch(/mrkdwn|"markdown"/);
});
