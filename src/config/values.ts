import { DateTime, IANAZone } from "luxon";
import parseDuration from "parse-duration";
import { isCalendar } from "../holidays.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/** Reads one kind of value as people type it, in the config and in flags alike. */
export interface ValueKind<Value> {
  expected: string;
  parse(text: string): Value | undefined;
}

// The library skips what it does not know, so "10 minuets" or "1,5h" would pass as something else.
const DURATION = /^(\d+(\.\d+)?\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)\s*)+$/i;

function duration(expected: string, fits: (durationMs: number) => boolean): ValueKind<number> {
  return {
    expected,
    parse(text) {
      const durationMs = DURATION.test(text) ? parseDuration(text) : null;
      return durationMs !== null && fits(durationMs) ? Math.round(durationMs) : undefined;
    },
  };
}

/** Only a share may be written as a percentage. */
function decimal(expected: string, fits: (value: number) => boolean, isShare = false): ValueKind<number> {
  return {
    expected,
    parse(text) {
      const value = isShare && text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text);
      return /\d/.test(text) && Number.isFinite(value) && fits(value) ? value : undefined;
    },
  };
}

export const upToTwoHours = duration("a duration of up to 2h, with its unit, such as 12m", (ms) => ms <= 2 * HOUR_MS);
export const timeout = duration(
  "a duration from 1s to 5m, such as 20s",
  (ms) => ms >= SECOND_MS && ms <= 5 * MINUTE_MS,
);
export const latency = duration("a duration with its unit, such as 2s or 500ms", (ms) => ms >= 1);
export const pinLength = duration(
  "a duration from 1s to 30d, such as 2h",
  (ms) => ms >= SECOND_MS && ms <= 30 * DAY_MS,
);
// A cron schedule is evenly spaced only if its interval divides the hour.
export const interval = duration(
  "whole minutes that divide an hour, such as 1m, 5m, 15m or 1h",
  (ms) => ms > 0 && ms % MINUTE_MS === 0 && HOUR_MS % ms === 0,
);

export const capacity = decimal(
  "requests a second above zero (0.000001 at least), such as 4 or 0.5",
  (value) => value >= 1e-6,
);
export const utilisation = decimal(
  "a share from 0.1 to 1, such as 0.7 or 70%",
  (value) => value >= 0.1 && value <= 1,
  true,
);
export const amount = decimal("a number above zero, such as 2.5", (value) => value > 0);
export const promptWeight = decimal("a number from 0 to 2, such as 0.2", (value) => value >= 0 && value <= 2, true);
export const coverage = decimal(
  "a share from 0.5 to 0.999, such as 0.95",
  (value) => value >= 0.5 && value <= 0.999,
  true,
);
export const replicas = decimal(
  "a whole number of replicas from 0 to 100000",
  (value) => Number.isInteger(value) && value >= 0 && value <= 100_000,
);

export const priority = decimal("a weight from 0.01 to 1000, such as 3", (value) => value >= 0.01 && value <= 1000);
export const gpus = decimal(
  "a whole number of GPUs from 1 to 1000000",
  (value) => Number.isInteger(value) && value >= 1 && value <= 1e6,
);
const factor = decimal("", (value) => value >= 0.1 && value <= 100);

export const traffic: ValueKind<number> = {
  expected: "a multiple of the usual traffic, from 0.1x to 100x, such as 3x",
  parse: (text) => factor.parse(text.replace(/^[x×]|[x×]$/i, "")),
};

export const spare: ValueKind<"free" | "warm"> = {
  expected: "free or warm",
  parse: (text) => (["free", "warm"] as const).find((word) => word === text.toLowerCase()),
};

export const timezone: ValueKind<string> = {
  expected: "a time zone such as Europe/Berlin or UTC",
  parse(text) {
    if (text.toUpperCase() === "UTC") return "UTC";
    // Abbreviations are ambiguous: "EST" has no summer time, and "IST" is three different zones.
    return text.includes("/") && IANAZone.isValidZone(text) ? text : undefined;
  },
};

/** Minutes after midnight. */
export const timeOfDay: ValueKind<number> = {
  expected: "a time of day such as 09:00, 18:30 or 24:00",
  parse(text) {
    const [, hours, minutes, half] = /^(\d{1,2})(?::([0-5]\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?$/i.exec(text) ?? [];
    if (hours === undefined || (minutes === undefined && half === undefined)) return undefined;
    if (half && (Number(hours) < 1 || Number(hours) > 12)) return undefined;
    const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
    const minute = hour * 60 + Number(minutes ?? 0);
    return minute <= 24 * 60 ? minute : undefined;
  },
};

const DAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_GROUPS = new Map(Object.entries({ daily: "mon-sun", weekdays: "mon-fri", weekends: "sat-sun" }));

function dayRange(text: string): number[] | undefined {
  const ends = (DAY_GROUPS.get(text) ?? text)
    .split("-")
    .map((word) => (word.length < 2 ? -1 : DAY_NAMES.findIndex((name) => name.startsWith(word))));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, offset) => ((first + offset) % 7) + 1);
}

/** Monday is 1. A range may wrap round the week, as sun-thu does. */
export const weekdays: ValueKind<number[]> = {
  expected: 'days such as mon-fri, "sat, sun", sun-thu or daily',
  parse(text) {
    const words = text.toLowerCase().replaceAll(/\s*[-–]\s*|\sto\s/g, "-");
    const ranges = words.split(/[\s,;]+/).map(dayRange);
    return ranges.every((days) => days !== undefined) ? [...new Set(ranges.flat())] : undefined;
  },
};

/** Year first only: 01/02/2027 is a different day on each side of the Atlantic. */
export function parseMoment(text: string, zone: string): DateTime | undefined {
  const [, year, month = "", day = "", hour, rest = ""] =
    /^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?:[T ]\s*(\d{1,2})(:.+))?$/i.exec(text.trim()) ?? [];
  if (!year) return undefined;
  const time = hour ? `T${hour.padStart(2, "0")}${rest.replaceAll(" ", "").replace(/utc$/i, "Z")}` : "";
  const moment = DateTime.fromISO(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}${time}`, { zone });
  return moment.isValid ? moment : undefined;
}

/** Left as text, because its zone is not known yet. */
export const moment: ValueKind<string> = {
  expected: "a date or time, year first, such as 2027-03-01, 2027-03-01 09:00 or 2027-03-01T08:00Z",
  parse: (text) => (parseMoment(text, "utc") ? text : undefined),
};

/** A calendar, a date, or a range of dates that includes both ends. */
export const holiday: ValueKind<string> = {
  expected:
    "a date such as 2027-12-25, a range of up to a year such as 2027-12-24..2028-01-01, or a country or region such as US, GB or DE-BY",
  parse(text) {
    if (/^[a-z]{2}(-\w+)?$/i.test(text)) return isCalendar(text.toUpperCase()) ? text.toUpperCase() : undefined;
    const ends = text.split(/\.\.|\sto\s/).map((end) => (end.includes(":") ? undefined : parseMoment(end, "utc")));
    const [first, last] = [ends[0], ends.at(-1)];
    if (!first || !last || ends.length > 2) return undefined;
    const length = last.diff(first, "days").days + 1;
    if (length < 1 || length > 366) return undefined;
    return [...new Set([first.toISODate(), last.toISODate()])].join("..");
  },
};

export const objectName: ValueKind<{ namespace: string; name: string }> = {
  expected: "namespace/name in lower case, such as inference/llama",
  parse(text) {
    const [, namespace, name] = /^([a-z0-9][a-z0-9-]{0,62})\/([a-z0-9][a-z0-9.-]{0,252})$/.exec(text) ?? [];
    return namespace && name ? { namespace, name } : undefined;
  },
};

export const address: ValueKind<{ host: string; port: number }> = {
  expected: "host:port, such as 0.0.0.0:9464",
  parse(text) {
    const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d{1,5})$/.exec(text) ?? [];
    return host && Number(port) < 2 ** 16 ? { host, port: Number(port) } : undefined;
  },
};

export const oneLine: ValueKind<string> = {
  expected: "one line of up to 200 characters",
  parse: (text) => (/^\P{Cc}{1,200}$/u.test(text) ? text : undefined),
};
