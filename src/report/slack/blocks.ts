import type { KnownBlock } from "@slack/types";

export interface SlackMessage {
  /** Shown in notifications. */
  text: string;
  blocks: KnownBlock[];
}

const MAX_HEADER = 150;
const MAX_TEXT = 3000;

export function clipped(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** Slack reads this field as markup. Escaping these three characters prevents mentions and links. */
export function notificationText(text: string): string {
  return clipped(text, 500).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function header(text: string): KnownBlock {
  return { type: "header", text: { type: "plain_text", text: clipped(text, MAX_HEADER), emoji: false } };
}

/** Rich text is never parsed, so a model named <!channel> stays text. */
export function paragraph(title: string, lines: string[], chart?: string): KnownBlock {
  const body = lines.length > 0 ? [{ type: "text" as const, text: clipped(`\n${lines.join("\n")}`, MAX_TEXT) }] : [];
  return {
    type: "rich_text",
    elements: [
      {
        type: "rich_text_section",
        elements: [{ type: "text", text: clipped(title, MAX_HEADER), style: { bold: true } }, ...body],
      },
      ...(chart
        ? [{ type: "rich_text_preformatted" as const, elements: [{ type: "text" as const, text: chart }] }]
        : []),
    ],
  };
}

export function footnote(text: string): KnownBlock {
  return { type: "context", elements: [{ type: "plain_text", text: clipped(text, MAX_TEXT / 2), emoji: false }] };
}
