import { SECOND_MS } from "../../time.ts";
import type { Prometheus, QueryRange } from "./client.ts";
import type { LabelledSamples } from "./reply.ts";

const COLUMN_LABEL = "forewarm_column";
/** Short enough for the client to send as a GET. */
const MAX_ENCODED_LENGTH = 7000;

/** Prometheus 3 allows any character in a label's name, if the name is quoted. */
function labelName(label: string): string {
  return /^[a-z_]\w*$/i.test(label) ? label : JSON.stringify(label);
}

export function labelList(labels: readonly string[]): string {
  return `(${[...new Set(labels)].map(labelName).join(",")})`;
}

export function literalPattern(text: string): string {
  return text.replaceAll(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
}

/** JSON's string escapes are all valid in PromQL, so a user's text stays text. */
export function patternMatcher(label: string, pattern: string): string {
  return `${labelName(label)}=~${JSON.stringify(pattern)}`;
}

export function matcher(label: string, values: readonly string[]): string {
  if (values.length === 1) return `${labelName(label)}=${JSON.stringify(values[0])}`;
  return patternMatcher(label, values.map(literalPattern).join("|"));
}

export function matchers(labels: Record<string, string[]>): string[] {
  return Object.entries(labels).map(([label, values]) => matcher(label, values));
}

export function duration(lengthMs: number): string {
  return lengthMs % SECOND_MS === 0 ? `${lengthMs / SECOND_MS}s` : `${lengthMs}ms`;
}

/** Where two of the expressions give a series with the same labels, the first one wins. */
export function anyOf(expressions: readonly string[]): string {
  const distinct = [...new Set(expressions)];
  return distinct.length === 1 ? distinct[0]! : `(${distinct.join(" or ")})`;
}

/** Runs several queries in as few requests as fit in a URL, all at once. */
export async function queryAll<Name extends string>(
  prometheus: Prometheus,
  queries: Partial<Record<Name, string | undefined>>,
  steps: QueryRange,
): Promise<Partial<Record<Name, LabelledSamples[]>>> {
  const batches: string[] = [];
  for (const [name, query] of Object.entries<string | undefined>(queries)) {
    if (query === undefined) continue;
    const named = `label_replace(${query}, "${COLUMN_LABEL}", ${JSON.stringify(name)}, "", "")`;
    const joined = `${batches.at(-1)} or ${named}`;
    const fits = batches.length > 0 && new URLSearchParams({ joined }).toString().length <= MAX_ENCODED_LENGTH;
    if (fits) batches[batches.length - 1] = joined;
    else batches.push(named);
  }
  const results: Partial<Record<Name, LabelledSamples[]>> = {};
  for (const found of (await Promise.all(batches.map((batch) => prometheus.range(batch, steps)))).flat()) {
    const { [COLUMN_LABEL]: name, ...labels } = found.labels;
    (results[name as Name] ??= []).push({ labels, samples: found.samples });
  }
  return results;
}
