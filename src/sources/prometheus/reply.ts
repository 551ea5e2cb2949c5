import { TargetError } from "../../errors.ts";

export interface LabelledSamples {
  labels: Record<string, string>;
  /** Time in milliseconds, and a value that may be NaN or infinite. */
  samples: [number, number][];
}

interface Envelope {
  status?: unknown;
  error?: unknown;
  warnings?: unknown;
  isPartial?: unknown;
  resultType?: unknown;
  result?: unknown;
  data?: Envelope;
}

function toSample(pair: unknown): [number, number] {
  const [seconds, value] = Array.isArray(pair) ? (pair as unknown[]) : [];
  if (typeof seconds !== "number") throw new TargetError("prometheus-unavailable", "a sample has no time");
  // Number("+Inf") is NaN, and Number(null) is zero.
  return [Math.round(seconds * 1000), parseFloat(String(value).replace("Inf", "Infinity"))];
}

/** Thanos reports a missing store as a warning. Prometheus's own remarks on a query start with "PromQL". */
function refusePartial({ warnings, isPartial }: Envelope): void {
  const warning = Array.isArray(warnings)
    ? warnings.map(String).find((text) => !text.startsWith("PromQL "))
    : undefined;
  if (isPartial !== true && warning === undefined) return;
  const detail = warning ? ` (${warning.slice(0, 200)})` : "";
  throw new TargetError("partial-response", `the reply is only partial${detail}, so it would understate demand`);
}

/** Reads a `query_range` reply: whole, or its `data` or `result` as jq and promtool print them. */
export function readMatrix(reply: unknown): LabelledSamples[] {
  const envelope: Envelope = Array.isArray(reply) ? { result: reply } : ((reply as Envelope | null) ?? {});
  if (envelope.status === "error") {
    throw new TargetError("query-rejected", `the reply is an error: ${String(envelope.error).slice(0, 300)}`);
  }
  refusePartial(envelope);
  const { result } = envelope.data ?? envelope;
  const series = result as ({ metric?: Record<string, string>; values?: unknown } | null)[];
  if (!Array.isArray(result) || !series.every((entry) => Array.isArray(entry?.values))) {
    throw new TargetError("prometheus-unavailable", "the reply is not the result of a range query (query_range)");
  }
  return series.map((entry) => ({ labels: entry?.metric ?? {}, samples: (entry!.values as unknown[]).map(toSample) }));
}

export function describeLabels(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `{${pairs.toSorted().join(", ")}}`;
}
