import { z } from "zod";
import { TargetError } from "../../errors.ts";
import { redact } from "../../secrets.ts";

export interface LabelledSamples {
  labels: Record<string, string>;
  /** Time in milliseconds, and a value that may be NaN or infinite. */
  samples: [number, number][];
}

// One check for the whole list, because a schema for each sample takes longer than the forecast.
const values = z.custom<[number, unknown][]>(
  (pairs) => Array.isArray(pairs) && pairs.every((pair) => typeof pair?.[0] === "number"),
);
const matrix = z.array(z.object({ metric: z.record(z.string(), z.coerce.string()).default({}), values }));
const data = z.object({ result: matrix }).transform(({ result }) => result);
const anyPart = z.union([z.object({ data }).transform((reply) => reply.data), data, matrix]);
// Google's API puts its reason in an object.
const reason = z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)]);
const outcome = z
  .object({ status: z.string(), error: reason, warnings: z.array(z.string()).nullable(), isPartial: z.boolean() })
  .partial()
  .catch({});

/** Number() would read "+Inf" as NaN, and null as zero. */
function toNumber(value: unknown): number {
  const number = parseFloat(value as string);
  return Number.isNaN(number) ? parseFloat(String(value).replace("Inf", "Infinity")) : number;
}

/** Reads a `query_range` reply: the whole reply, or its `data` or `result` as jq and promtool print them. */
export function readMatrix(reply: unknown): LabelledSamples[] {
  const { status, error, warnings, isPartial } = outcome.parse(reply);
  if (status === "error" || error)
    throw new TargetError("query-rejected", `the reply is an error: ${redact(error ?? "").slice(0, 300)}`);
  // Thanos reports a missing store as a warning. Prometheus's own remarks on a query start with "PromQL".
  const warning = warnings?.find((text) => !text.startsWith("PromQL "));
  if (isPartial || warning !== undefined) {
    const detail = warning ? ` (${redact(warning).slice(0, 200)})` : "";
    throw new TargetError("partial-response", `the reply is only partial${detail}, so it would understate demand`);
  }
  const series = anyPart.safeParse(reply).data;
  if (!series)
    throw new TargetError("prometheus-unavailable", "the reply is not the result of a range query (query_range)");
  return series.map((each) => ({
    labels: each.metric,
    samples: each.values.map(([seconds, value]) => [Math.round(seconds * 1000), toNumber(value)]),
  }));
}

export function describeLabels(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `{${pairs.toSorted().join(", ")}}`;
}
