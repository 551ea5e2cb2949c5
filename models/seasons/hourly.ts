import type { Calendar, Season } from "../contract.ts";
import { Ewma, modulo } from "../statistics.ts";

const PATTERN_HOURS = 10;

/** Another season, advanced first, plus what it has lately missed at each minute of the hour, such as a batch job. */
export function hourly(base: Season, calendar: Calendar): Season {
  const path = new Float64Array(base.path.length);
  const period = Math.ceil(calendar.stepsPerHour);
  const drift = new Ewma(period);
  const pattern = Array.from({ length: period }, () => new Ewma(PATTERN_HOURS));
  const patternAt = (step: number): Ewma => pattern[Math.floor(modulo(step, calendar.stepsPerHour))]!;
  const advance = (step: number, value: number): void => {
    const missed = value - base.path[0]!;
    drift.add(missed);
    patternAt(step).add(missed - drift.value);
    for (let ahead = 0; ahead < path.length; ahead++) path[ahead] = base.path[ahead]! + patternAt(step + ahead).value;
  };
  return { name: "hourly", path, advance };
}
