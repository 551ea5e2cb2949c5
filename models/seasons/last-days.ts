import type { Season } from "../contract.ts";
import type { SeasonalLags } from "../past-days.ts";
import type { SeasonalWindow } from "../seasonal-window.ts";
import { orElse, Ranking } from "../statistics.ts";

const DAYS = 3;

/** The median of the last three days: noisy, but the first to know a new daily peak. */
export function lastDays(seasonal: SeasonalWindow): Season {
  const path = new Float64Array(seasonal.horizon + 1);
  const ranking = new Ranking(DAYS);
  const median = ({ values, usual }: SeasonalLags): number => orElse(ranking.of(values, 0, DAYS).median(), usual);
  return { name: "last-days", path, advance: () => seasonal.smoothInto(path, median) };
}
