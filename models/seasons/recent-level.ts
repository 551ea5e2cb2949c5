import type { Season } from "../contract.ts";
import type { Precedents } from "../precedents.ts";

/** No daily season: demand stays where it is, but for this weekday's habits. */
export function recentLevel(precedents: Precedents): Season {
  const path = new Float64Array(precedents.horizon + 1);
  const advance = (): void => {
    for (let ahead = 0; ahead < path.length; ahead++) path[ahead] = precedents.at(ahead).habit;
  };
  return { name: "recent-level", path, advance };
}
