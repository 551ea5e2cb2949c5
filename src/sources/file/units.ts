import { median, quantile, sum } from "d3-array";
import { UsageError } from "../../errors.ts";
import { MINUTE_MS, SECOND_MS } from "../../time.ts";
import type { Sample } from "./grid.ts";
import { isRate } from "../samples.ts";

/** What a file's numbers are. */
export type Values = "rate" | "counter" | "per-minute" | "per-step";

interface Named {
  name: string;
  remarks: string;
  samples: Sample[];
}

// These read a name with spaces between its words.
const NAMES_A_RATE = /\bi?rate\b|per ?sec|\/s(ec|econd)?\b|\b[rq]ps\b/i;
const NAMES_A_COUNT = /(?<=\w )total\b|total req|\b(count|hits)\b|increase\(/i;
const NAMES_ANOTHER_UNIT =
  /(per|req) ?(min|hour)|\/(m|min|h|hr|hour)\b|\b[rqt]pm\b|\* ?60\b|\b(tok|tokens|running|waiting|latency|duration|ms)\b/i;
/** No real burst is this many times the 95th percentile. */
const ABSURD_FACTOR = 10_000;

/** A counter falls only when its pod restarts, and a rate falls about as often as it rises. */
function looksLikeCounter(columns: Named[]): boolean {
  const count = (sign: number): number =>
    sum(
      columns,
      ({ samples }) =>
        samples.filter(([, value], row) => Math.sign(value - (samples[row - 1]?.[1] ?? value)) === sign).length,
    );
  return count(1) >= 10 && count(-1) <= count(1) / 8;
}

function soundsLikeAnotherUnit({ name, remarks, samples }: Named): boolean {
  // Label values, such as a model's name, say nothing of the unit.
  const words = `${name} ${remarks}`.replaceAll(/"[^"]*"/g, " ").replaceAll(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ");
  if (NAMES_ANOTHER_UNIT.test(words)) return true;
  const isTally = /^(num )?requests\b/i.test(words) && samples.every(([, value]) => Number.isInteger(value));
  return (isTally || NAMES_A_COUNT.test(words)) && !NAMES_A_RATE.test(words);
}

function refuseDoubtful(columns: Named[]): void {
  if (looksLikeCounter(columns)) {
    throw new UsageError(
      `${columns[0]!.name} almost only rises, like a raw counter. Add --values counter to turn it into rates, or --values rate if it is one.`,
    );
  }
  const doubtful = columns.find(soundsLikeAnotherUnit);
  if (doubtful) {
    throw new UsageError(
      `${doubtful.name} may not be requests a second. Say what it is, with --values rate, counter, per-minute or per-step, or export the request rate.`,
    );
  }
}

function convert(samples: Sample[], values: Values | undefined): Sample[] {
  const gapMs = (row: number): number => samples[row]![0] - (samples[row - 1]?.[0] ?? NaN);
  if (values === "counter") {
    // A fall may be a restart or, in a sum, a pod that left. It comes out negative, and so counts as unknown.
    return samples.map(([timeMs, value], row) => [
      timeMs,
      ((value - (samples[row - 1]?.[1] ?? NaN)) * SECOND_MS) / gapMs(row),
    ]);
  }
  if (values !== "per-minute" && values !== "per-step") return samples;
  const periodMs = values === "per-minute" ? MINUTE_MS : (median(samples, (_, row) => gapMs(row)) ?? NaN);
  return samples.map(([timeMs, value]) => [timeMs, (value * SECOND_MS) / periodMs]);
}

/** Ordered samples as requests a second. Where the unit is in doubt, the user has to name it. */
export function toRates(columns: Named[], values: Values | undefined): { rates: Sample[][]; absurd: number } {
  if (values === undefined) refuseDoubtful(columns);
  let absurd = 0;
  const rates = columns.map(({ samples }) => {
    const possible = convert(samples, values).filter(([, value]) => isRate(value));
    const limit = ABSURD_FACTOR * (quantile(possible, 0.95, ([, value]) => value || undefined) ?? Infinity);
    const believable = possible.filter(([, value]) => value <= limit);
    absurd += possible.length - believable.length;
    return believable;
  });
  return { rates, absurd };
}
