import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type Holidays from "date-holidays";
import { DAY_MS, isoTime } from "./time.ts";

/** Whether a day is off in all of a target's holiday calendars, in only some, or in none. */
export type Holiday = "all" | "some" | "none";

const daysOff = new Map<string, Set<number>>();

/** The library holds every country's rules and is slow to load, so only configs that name a calendar load it. */
function openCalendar(...place: string[]): Holidays {
  // Its CommonJS build fails on every calendar that has Chinese lunar dates, so the ES module is loaded by its path.
  const file = fileURLToPath(import.meta.resolve("date-holidays"));
  const library = createRequire(import.meta.url)(file) as { default: new (...place: string[]) => Holidays };
  return new library.default(...place);
}

/** Whether there is a calendar for this country or region, such as US or DE-BY. */
export function isCalendar(code: string): boolean {
  const [country = "", state, ...rest] = code.split("-");
  const library = openCalendar();
  if (rest.length > 0 || !Object.hasOwn(library.getCountries(), country)) return false;
  return state === undefined || Object.hasOwn(library.getStates(country) ?? {}, state);
}

function publicHolidays(code: string, year: number): Set<number> {
  const key = `${code} ${year}`;
  if (!daysOff.has(key)) {
    const calendar = openCalendar(...code.split("-"));
    // A holiday of several days may begin in the year before. One of only a few hours is not a day off.
    const days = [...calendar.getHolidays(year - 1), ...calendar.getHolidays(year)]
      .filter(({ type }) => type === "public")
      .flatMap(({ date, start, end }) => {
        const length = Math.floor((end.getTime() - start.getTime()) / DAY_MS + 0.25);
        return Array.from({ length }, (_, offset) => Date.parse(date.slice(0, 10)) / DAY_MS + offset);
      });
    daysOff.set(key, new Set(days));
  }
  return daysOff.get(key)!;
}

/**
 * `holidays` holds dates (yyyy-mm-dd), ranges of them (first..last) and calendar codes. A listed date is a day off for everyone.
 * `day` is a local date, in days since 1970-01-01.
 */
export function holidayOn(holidays: readonly string[], day: number): Holiday {
  if (holidays.length === 0) return "none";
  const date = isoTime(day * DAY_MS).slice(0, 10);
  if (holidays.some((entry) => entry.slice(0, 10) <= date && date <= entry.slice(-10))) return "all";
  const calendars = holidays.filter((entry) => !/^\d/.test(entry));
  const off = calendars.filter((code) => publicHolidays(code, Number(date.slice(0, 4))).has(day));
  if (off.length === 0) return "none";
  return off.length === calendars.length ? "all" : "some";
}
