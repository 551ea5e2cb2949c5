import * as Plot from "@observablehq/plot";
import { range } from "d3-array";
import { HOUR_MS, type TimeRange } from "../../time.ts";
import { localTime } from "../../wording.ts";
import { document, element } from "./page.ts";

const WIDTHS = { wide: 900, narrow: 360 };
const TICK_HOURS = [3, 6, 12, ...[1, 2, 4, 7, 14, 28, 56, 112].map((days) => days * 24)];
const PIXELS_PER_TICK = 58;

export const REPLICA_SCALE: Plot.ScaleOptions = {
  label: "Replicas",
  zero: true,
  nice: true,
  ticks: 4,
  tickFormat: (value) => (Number.isInteger(value) ? String(value) : ""),
};

export function colour(name: string, strength = 1): string {
  return strength === 1
    ? `var(--${name})`
    : `color-mix(in srgb, var(--${name}) ${Math.round(strength * 100)}%, transparent)`;
}

export function legend(entries: Record<string, string>): HTMLElement {
  const items = Object.entries(entries).map(([label, fill]) => {
    const swatch = element("i");
    swatch.setAttribute("style", `background: ${fill}`);
    return element("span", swatch, label);
  });
  return element("div.legend", items);
}

/** Drawn once for a wide screen and once for a phone, because a scaled-down chart is too small to read. */
export function chart(description: string, options: (width: number) => Plot.PlotOptions): HTMLElement[] {
  return Object.entries(WIDTHS).map(([size, width]) => {
    const drawing = Plot.plot({
      document,
      width,
      ariaLabel: description,
      marginLeft: 42,
      marginRight: 14,
      ...options(width),
    });
    // The page styles every chart at once.
    drawing.querySelector("style")?.remove();
    return element(`div.${size}`, drawing);
  });
}

/** Plot's time scales know only UTC and the machine's zone, so the ticks are placed here. */
export function timeScale({ fromMs, toMs }: TimeRange, timezone: string, width: number): Plot.ScaleOptions {
  const hours = (toMs - fromMs) / HOUR_MS;
  const every = TICK_HOURS.find((step) => (hours / step) * PIXELS_PER_TICK <= width) ?? hours;
  const midnight = localTime(fromMs, timezone).startOf("day");
  const ticks = range(0, hours + 25, every)
    .map((hour) =>
      midnight
        .plus({ days: Math.floor(hour / 24) })
        .set({ hour: hour % 24 })
        .toMillis(),
    )
    .filter((timeMs) => timeMs >= fromMs && timeMs <= toMs);
  const tickFormat = (timeMs: number): string => {
    const local = localTime(timeMs, timezone);
    if (every > 48) return local.toFormat("d LLL");
    return local.toFormat(local.hour === 0 ? "ccc d" : "HH:mm");
  };
  return { type: "linear", domain: [fromMs, toMs], ticks, tickFormat, label: null };
}

/** Invisible strips that show values on hover, by the browser's own tooltip. */
export function hoverStrips(
  { fromMs, toMs }: TimeRange,
  count: number,
  describe: (strip: TimeRange) => string,
): Plot.Markish {
  const stepMs = (toMs - fromMs) / count;
  const strips = range(count).map((index) => ({
    fromMs: fromMs + index * stepMs,
    toMs: fromMs + (index + 1) * stepMs,
  }));
  return Plot.rect(strips, { x1: "fromMs", x2: "toMs", fill: "transparent", title: describe, className: "hover" });
}
