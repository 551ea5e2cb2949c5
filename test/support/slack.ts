import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { serve } from "./http.ts";

export const SECRET = "s3cr3t-T000-B000";

const upTo = (length: number) => z.string().min(1).max(length);
const plain = (length: number) => z.object({ type: z.literal("plain_text"), text: upTo(length) });
const richPart = z.object({ elements: z.array(z.object({ type: z.literal("text"), text: upTo(4000) })).min(1) });
const chart = z
  .object({
    type: z.enum(["line", "area", "bar"]),
    series: z
      .array(z.object({ name: upTo(20), data: z.array(z.object({ label: upTo(20), value: z.number() })).max(20) }))
      .min(1)
      .max(12),
    axis_config: z.object({ categories: z.array(upTo(20)) }),
  })
  .refine(({ series, axis_config: { categories } }) =>
    series.every(({ data }) => data.map(({ label }) => label).join() === categories.join()),
  );

/** Slack's documented limits, for the blocks that Forewarm uses. */
const slackMessage = z.object({
  text: upTo(40_000),
  blocks: z
    .array(
      z.discriminatedUnion("type", [
        z.object({ type: z.literal("divider") }),
        z.object({ type: z.literal("header"), text: plain(150) }),
        z.object({ type: z.literal("context"), elements: z.array(plain(3000)).max(10) }),
        z.object({ type: z.literal("rich_text"), elements: z.array(richPart).min(1) }),
        z.object({ type: z.literal("data_visualization"), title: upTo(50), chart }),
      ]),
    )
    .max(50)
    .refine((blocks) => blocks.filter(({ type }) => type === "data_visualization").length <= 2),
});

/** A stand-in for Slack's webhook and Web API. Each of `faults` answers one request in its place. */
export async function startSlack({ takesCharts = true } = {}) {
  const messages: string[] = [];
  const faults: ((response: ServerResponse) => unknown)[] = [];
  const url = await serve(async (request, response) => {
    const body = await json(request);
    const fault = faults.shift();
    if (fault) return fault(response);
    const isApi = request.url === "/api/chat.postMessage";
    const isAllowed = isApi
      ? request.headers.authorization === `Bearer ${SECRET}` && body.channel
      : request.url === `/services/${SECRET}`;
    const isValid =
      slackMessage.safeParse(body).success && (takesCharts || !JSON.stringify(body).includes("data_visualization"));
    const error = isAllowed ? (isValid ? undefined : "invalid_blocks") : "invalid_auth";
    if (!error) messages.push(JSON.stringify(body));
    return isApi
      ? response.end(JSON.stringify({ ok: !error, error }))
      : response.writeHead(error ? 400 : 200).end(error ?? "ok");
  });
  return { messages, faults, apiUrl: `${url}/api`, webhookUrl: `${url}/services/${SECRET}` };
}
