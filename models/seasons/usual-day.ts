import type { Season } from "../contract.ts";
import type { SeasonalWindow } from "../seasonal-window.ts";

/** The mean of past days of this kind. */
export function usualDay(seasonal: SeasonalWindow): Season {
  const path = new Float64Array(seasonal.horizon + 1);
  return { name: "usual-day", path, advance: () => seasonal.smoothInto(path, (lags) => lags.usual) };
}
