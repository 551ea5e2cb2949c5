import type { Season } from "../contract.ts";
import type { Precedents } from "../precedents.ts";

/** The mean of past days of this kind. */
export function usualDay(precedents: Precedents): Season {
  const path = new Float64Array(precedents.horizon + 1);
  return { name: "usual-day", path, advance: () => precedents.smoothInto(path, (precedent) => precedent.usual) };
}
