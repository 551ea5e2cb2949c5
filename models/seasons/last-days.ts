import type { Season } from "../contract.ts";
import type { Precedent } from "../past-days.ts";
import type { Precedents } from "../precedents.ts";
import { orElse, Ranking } from "../statistics.ts";

const DAYS = 3;

/** The median of the last three days: noisy, but the first to know a new daily peak. */
export function lastDays(precedents: Precedents): Season {
  const path = new Float64Array(precedents.horizon + 1);
  const ranking = new Ranking(DAYS);
  const median = ({ values, usual }: Precedent): number => orElse(ranking.of(values, 0, DAYS).median(), usual);
  return { name: "last-days", path, advance: () => precedents.smoothInto(path, median) };
}
