import type { Season } from "../contract.ts";
import type { SeasonalWindow } from "../seasonal-window.ts";

/** No daily season: demand stays where it is, but for this weekday's habits. */
export function recentLevel(seasonal: SeasonalWindow): Season {
  const path = new Float64Array(seasonal.horizon + 1);
  const advance = (): void => {
    for (let ahead = 0; ahead < path.length; ahead++) path[ahead] = seasonal.at(ahead).habit;
  };
  return { name: "recent-level", path, advance };
}
