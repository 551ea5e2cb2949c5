import { DateTime } from "luxon";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "./time.ts";
import { zoneOffsets } from "./zone.ts";

export const WEEKDAY_NAMES = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/** A named locale keeps the output the same everywhere, and spares luxon a slow look-up of the system's. */
export function localTime(timeMs: number, timezone: string): DateTime {
  return DateTime.fromMillis(timeMs, { zone: timezone, locale: "en-US" });
}

/** "Mon 09:05". Written without luxon, since a backtest words a decision at every tick. */
export function dayAndTime(timeMs: number, timezone: string): string {
  const wall = new Date(timeMs + zoneOffsets(timezone)(timeMs));
  return `${WEEKDAY_NAMES.at(wall.getUTCDay() - 1)} ${clockTime(wall.getUTCHours() * 60 + wall.getUTCMinutes())}`;
}

/** "09:05" */
export function clockTime(minuteOfDay: number): string {
  return `${String(Math.floor(minuteOfDay / 60)).padStart(2, "0")}:${String(minuteOfDay % 60).padStart(2, "0")}`;
}

/** "Mon 4 Jan 2027 09:05" */
export function dateAndTime(timeMs: number, timezone: string): string {
  return localTime(timeMs, timezone).toFormat("ccc d LLL yyyy HH:mm");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Three significant digits, never in exponent form. */
export function figure(value: number): string {
  if (value >= 1000) return String(Math.round(value)).replaceAll(/\B(?=(\d{3})+$)/g, ",");
  return String(Number(Number(value.toPrecision(3)).toFixed(4)));
}

export function percent(share: number): string {
  if (share < 0.0001) return share > 0 ? "<0.01%" : "0%";
  return `${(100 * share).toFixed(share < 0.01 ? 2 : 1)}%`;
}

export function wholePercent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function rate(requestsPerSecond: number): string {
  return `${figure(requestsPerSecond)} req/s`;
}

export function span(durationMs: number): string {
  if (durationMs < 2 * HOUR_MS) return counted(Math.round(durationMs / MINUTE_MS), "minute");
  if (durationMs < 2 * DAY_MS) return counted(Math.round(durationMs / HOUR_MS), "hour");
  return counted(Math.round(durationMs / DAY_MS), "day");
}

/** "2027-01-04" */
export function localDate(timeMs: number, timezone: string): string {
  return localTime(timeMs, timezone).toFormat("yyyy-MM-dd");
}

/** "a, b, c, d and 2 more" */
export function nameList(names: readonly string[], shown = 4): string {
  const listed = names.slice(0, shown).join(", ");
  return names.length > shown ? `${listed} and ${names.length - shown} more` : listed;
}
