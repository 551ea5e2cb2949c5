import { randomLcg, randomNormal } from "d3-random";
import { memorySource } from "../../src/sources/source.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";

const TODAY_MS = Date.parse("2026-03-11T00:00:00Z");
const START_MS = TODAY_MS - 9 * DAY_MS;
const STEP_MS = 5 * MINUTE_MS;

export const at = (time: string) => Date.parse(`2026-03-11T${time}:00Z`);

/** Each replica serves 10 requests a second. Both models need 2 replicas at rest, and 7 in a peak. */
export const MODEL = { capacity: 10, coldStart: "9m", query: "unused" };
const PEAK_HOURS = {
  llama: [
    [9, 11],
    [16, 18],
  ],
  qwen: [
    [12, 14],
    [16, 18],
  ],
};

/** Generated history up to the tick. The models peak in turn, and then together. `today` may change today's rates. */
export function twoModels(today = (_name: string, _timeMs: number, rps: number) => rps) {
  return {
    read(request) {
      const { name } = request.config;
      const noise = randomNormal.source(randomLcg(name.length / 10))(1, 0.02);
      const rates = Float64Array.from({ length: (request.tickMs - START_MS) / STEP_MS }, (_, step) => {
        const timeMs = START_MS + step * STEP_MS;
        const hour = (timeMs % DAY_MS) / HOUR_MS;
        const rps = noise() * (PEAK_HOURS[name].some(([from, to]) => hour >= from && hour < to) ? 64 : 14);
        return timeMs >= TODAY_MS ? today(name, timeMs, rps) : rps;
      });
      const series = { startMs: START_MS, stepMs: STEP_MS, rates };
      return memorySource(new Map([[name, { series, notices: [] }]])).read(request);
    },
  };
}
