// Scenarios are other readings of the past than the daily profile. Each gives the value that demand reaches if it holds.
// They are for rises that come either wholly or not at all, which no margin around a mean can describe.
import { type Calendar, type Day, PAST_DAYS, type StepRange, WEEK_DAYS } from "./contract.ts";
import { CLEARLY_ABOVE, type DayKind, recurring, removeFortnightlyPeak } from "./past-days.ts";
import { highest, orElse, secondHighest, type Track, mean } from "./statistics.ts";

/** A rise that is due is waited for this long. */
const GRACE_HOURS = 0.5;
/** Noise alone makes rises of up to this many spreads. */
const NOISE_RANGE = 5;
/** After an event, a quiet hour shows how much traffic remains only if it usually has more than this share of the peak. */
const LEAST_EVIDENCE = 0.05;
/** A day with less than this share of the weight of the most alike is of another kind. */
const LEAST_LIKENESS = 0.01;

/** The range that scenarios are asked about, and what is known. */
export interface Question extends StepRange {
  calendar: Calendar;
  history: Track;
  kind: DayKind;
  /** The square root of the multiple of traffic that events announce for the range. */
  scale: number;
  /** The newest step that had a value, that value, and the value that the regression expects. */
  now: number;
  value: number;
  centre: number;
  /** The spread of a forecast in ordinary conditions. */
  noise: number;
}

/** The rises that the local clock shows: on this weekday, and on any two days of the same kind in the last two weeks. */
export function localRises(question: Question): { weekly: number; recent: number } {
  const daysSince = Math.min(PAST_DAYS, ...dayOf(question).clockShifts.map(daysSinceChange));
  const rises = pastRises(question);
  const { weights } = question.kind;
  const least = LEAST_LIKENESS * highest(weights);
  const ifAlike = (day: number): number => (weights[day]! >= least && day < daysSince ? rises[day]! || 0 : 0);
  // A peak that belongs to one weekday is no evidence for the others.
  const byWeekday = rises.slice(0, WEEK_DAYS).map((_, day) => Math.max(ifAlike(day), ifAlike(day + WEEK_DAYS)));
  return { weekly: unlessRefuted(rises, daysSince, question), recent: secondHighest(byWeekday) };
}

/** This weekday's rise, if the days that rose at this time had at least half of the past traffic. */
export function regularRise(question: Question): number {
  const rose = pastRises(question).map(Math.sign);
  const levels = question.kind.levels.map((level) => level || 0);
  return mean(rose, levels) >= 0.5 ? localRises(question).weekly : 0;
}

/** The highest rise that the date suggests: by another clock, at the turn of a month, or if higher traffic stays. */
export function datedRise(question: Question, horizon: number): number {
  const { slotsPerDay, eventEnds } = question.calendar;
  const { clockShifts, monthlyLags } = dayOf(question);
  // After two weeks, the local clock has shown even a weekly peak twice.
  const clocks = clockShifts.filter((shifts) => daysSinceChange(shifts) < 2 * WEEK_DAYS);
  const rises = clocks.map((by) => unlessRefuted(pastRises(question, by), daysSinceChange(by), question));
  const sinceChange = Math.min(...clocks.map(daysSinceChange));
  if (sinceChange < WEEK_DAYS) {
    // One part of the traffic may come an hour later than the rest, so a rise is waited for an hour longer.
    const patient = { ...question, now: question.now - Math.ceil(question.calendar.stepsPerHour) };
    rises.push(unlessRefuted(pastRises(patient), sinceChange, question));
  }
  const position = question.calendar.positionOf(question.to);
  // A monthly peak must have come in each month that is known.
  rises.push(-highest(monthlyLags.map((days) => -pastRise(question, position - days * slotsPerDay, 1))));
  for (const { step, traffic } of eventEnds) {
    const daysSince = Math.floor((question.to - step) / slotsPerDay);
    if (step > question.now + horizon || daysSince < 0 || daysSince >= WEEK_DAYS) continue;
    rises.push(unlessRefuted(pastRises(question, undefined, traffic, daysSince), daysSince, question));
  }
  // Growth that two days of the past week showed may hold for the other weekdays too.
  const { levels } = question.kind;
  const ratios = levels
    .slice(0, WEEK_DAYS)
    .map((level, day) => level / (highest(levels, day + WEEK_DAYS, WEEK_DAYS) || NaN));
  const growth = secondHighest(ratios);
  if (growth > CLEARLY_ABOVE)
    rises.push(unlessRefuted(pastRises(question, undefined, growth ** 2, WEEK_DAYS - 1), 2, question));
  return orElse(highest(rises), 0);
}

function dayOf({ calendar, to }: Question): Day {
  return calendar.day(Math.floor(calendar.positionOf(to) / calendar.slotsPerDay));
}

function daysSinceChange(shifts: number[]): number {
  return shifts.findIndex((shift) => shift !== 0);
}

/** The rise of each past day, by the clock of `shifts`. Those from `firstGrown` on may have grown by `traffic` since. */
function pastRises(question: Question, shifts?: number[], traffic = 1, firstGrown = 0): number[] {
  const { calendar, to } = question;
  const position = calendar.positionOf(to);
  const rises: number[] = [];
  for (let day = 0; day < PAST_DAYS; day++) {
    const then = position - (day + 1) * calendar.slotsPerDay + (shifts ? shifts[day]! : 0);
    rises.push(pastRise(question, then, day >= firstGrown ? traffic : 1));
  }
  return removeFortnightlyPeak(rises);
}

/**
 * What demand reaches if it rises as it did up to position `end`, less what is missing of that day's traffic now; or 0 if
 * it did not clearly rise. So a rise is warmed for whatever came before it, and given up soon after it fails to come.
 */
function pastRise(question: Question, end: number, traffic: number): number {
  const { calendar, history, from, to, now, value, scale, noise } = question;
  const origin = end - to;
  const peak = history.extreme(origin + from, origin + to, 1);
  const since = Math.max(now - Math.ceil(GRACE_HOURS * calendar.stepsPerHour), from - (calendar.slotsPerDay >> 1));
  const low = orElse(history.extreme(origin + since, origin + from - 1, -1), 0);
  if (peak <= Math.max(CLEARLY_ABOVE * low, low + NOISE_RANGE * noise)) return 0;
  const [most, doubt] = [Math.sqrt(traffic), LEAST_EVIDENCE * peak];
  const shown = (value + doubt * most) / (orElse(history.get(origin + now), 0) + doubt);
  const gain = traffic > 1 ? Math.max(scale, Math.min(most, shown)) : scale;
  return Math.sqrt((gain * peak) ** 2 - Math.max(0, (gain * low) ** 2 - value ** 2));
}

/**
 * The rise that recurs on this weekday; one never seen is taken for a working day. After a change of clocks or traffic,
 * it is refuted once it has come on no day since, and one of those days was otherwise normal and had it a week earlier.
 */
function unlessRefuted(rises: number[], daysSince: number, { kind, centre }: Question): number {
  const onWorkingDays = (): number => recurring(rises.filter((_, day) => kind.working[day])) || 0;
  const seen = recurring(rises, kind.weekday, WEEK_DAYS);
  const rise = Number.isNaN(seen) ? onWorkingDays() : seen;
  if (rise <= centre || daysSince >= PAST_DAYS) return rise;
  const halfway = (rise + centre) / 2;
  const since = rises.slice(0, daysSince);
  const wasMissed = (value: number, day: number): boolean =>
    value < halfway &&
    rises[day + WEEK_DAYS]! >= halfway &&
    CLEARLY_ABOVE * kind.levels[day]! >= kind.levels[day + WEEK_DAYS]!;
  return !(highest(since) >= halfway) && since.some(wasMissed) ? 0 : rise;
}
