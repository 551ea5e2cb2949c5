import * as Plot from "@observablehq/plot";
import { max, mean, range, rollups } from "d3-array";
import { peakIn } from "../../series.ts";
import { DAY_MS, HOUR_MS } from "../../time.ts";
import { localTime, rate, WEEKDAY_NAMES } from "../../wording.ts";
import type { DayReport } from "../daily.ts";
import { chart, colour, legend } from "./chart.ts";
import { element } from "./page.ts";

const HEAT_MAP_WEEKS = 4;

export function weeklyHeatMap({ history, target, timeline }: DayReport): HTMLElement[] {
  if (!history) return [];
  const lastMs = timeline[0]!.timeMs;
  const hours = range(lastMs - (lastMs % HOUR_MS) - HEAT_MAP_WEEKS * 7 * DAY_MS, lastMs - HOUR_MS + 1, HOUR_MS).flatMap(
    (fromMs) => {
      const rps = peakIn(history, { fromMs, toMs: fromMs + HOUR_MS });
      return rps === undefined ? [] : [{ rps, local: localTime(fromMs, target.timezone) }];
    },
  );
  const cells = rollups(
    hours,
    (group) => mean(group, ({ rps }) => rps)!,
    ({ local }) => (local.weekday - 1) * 24 + local.hour,
  ).map(([slot, rps]) => ({
    day: WEEKDAY_NAMES[Math.floor(slot / 24)],
    hour: slot % 24,
    rps,
  }));
  const top = max(cells, ({ rps }) => rps) || 1;
  const shade = (share: number): number => 0.05 + 0.95 * share;
  const drawing = chart("The weekly pattern", (width) => ({
    height: 200,
    padding: 0.06,
    marginBottom: 36,
    x: {
      domain: range(24),
      ticks: range(0, 24, width > 500 ? 2 : 4),
      label: `Hour of the day (${target.timezone})`,
      tickSize: 0,
    },
    y: { domain: WEEKDAY_NAMES, label: null, tickSize: 0 },
    opacity: { type: "identity" },
    marks: [
      Plot.cell(cells, {
        x: "hour",
        y: "day",
        fill: colour("forecast"),
        fillOpacity: ({ rps }) => shade(rps / top),
        title: ({ day, hour, rps }) => `${day} ${hour}:00\n${rate(rps)}`,
      }),
    ],
  }));
  const keys = Object.fromEntries([0, 0.5, 1].map((share) => [rate(share * top), colour("forecast", shade(share))]));
  return [element("h3", "The weekly pattern: each hour's usual peak"), legend(keys), ...drawing];
}
