import { groups } from "d3-array";
import type { Alert } from "../../notify/track.ts";
import { clipped, notificationText, paragraph, type SlackMessage } from "./blocks.ts";

const DETAILS_SHOWN = 3;

/** One message for any number of targets, so that a Prometheus outage does not send two hundred. */
export function alertMessage(alerts: readonly Alert[]): SlackMessage {
  const byTitle = groups(alerts, ({ title }) => title);
  const blocks = byTitle.map(([title, items]) => {
    const details = items
      .slice(0, DETAILS_SHOWN)
      .map(({ target, message }) => clipped(message ? `${target}: ${message}` : target, 600));
    const others = items.slice(DETAILS_SHOWN).map(({ target }) => target);
    const rest = others.length > 0 ? [`And ${others.length} more: ${others.join(", ")}`] : [];
    return paragraph(`${items[0]!.isCleared ? "✅" : "⚠️"} ${title}`, [...details, ...rest]);
  });
  const summary = byTitle.map(
    ([title, items]) => `${title} (${items.length === 1 ? items[0]!.target : `${items.length} targets`})`,
  );
  return { text: notificationText(`Forewarm: ${summary.join("; ")}`), blocks };
}
