import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { type Entry, type Recent, SOURCES, SUMS, type Sums, type Totals } from "../journal/types.ts";
import { SECOND_MS } from "../time.ts";

export const JOURNAL_VERSION = 1;
const MAX_UNPACKED_BYTES = 32 * 2 ** 20;

/** How one kind of value is stored: as gzipped JSON. */
export interface Format<Value> {
  pack(value: Value): Buffer;
  /** Undefined if it is damaged. */
  unpack(packed: Buffer): Value | undefined;
}

const number = z.number().optional();
const entry = z.object({
  timeMs: z.number(),
  source: z.enum(SOURCES),
  floor: number,
  previous: number,
  applied: number,
  reason: z.string(),
  message: z.string().optional(),
  notices: z.array(z.object({ code: z.string(), message: z.string() })).optional(),
  claims: z.array(z.object({ reason: z.string(), replicas: z.number() })).optional(),
  pin: z
    .object({ replicas: z.number(), untilMs: z.number(), by: z.string().optional(), reason: z.string().optional() })
    .optional(),
  models: z.array(z.string()).optional(),
  expectedRps: number,
  upperRps: number,
  seenRps: number,
  capacityRps: number,
  coldStartSeconds: number,
  gpusPerReplica: number,
  running: number,
  ready: number,
  pool: z
    .object({ name: z.string(), wantedReplicas: z.number(), grantedReplicas: z.number(), shortGpus: z.number() })
    .optional(),
});
const FIELDS = entry.keyof().options.filter((field) => field !== "timeMs");

/** An array for each field, which compresses far better than an object for each entry. Times are differences. */
function toColumns(entries: readonly Entry[]): object {
  const used = FIELDS.filter((field) => entries.some((row) => row[field] !== undefined));
  return {
    seconds: entries.map(({ timeMs }, index) => (timeMs - (entries[index - 1]?.timeMs ?? 0)) / SECOND_MS),
    ...Object.fromEntries(used.map((field) => [field, entries.map((row) => row[field])])),
  };
}

const entryColumns = z
  .object({ seconds: z.array(z.int()) })
  .catchall(z.custom<unknown[]>(Array.isArray))
  .transform((columns): unknown[] => {
    let timeMs = 0;
    return columns.seconds.map((seconds, index) => {
      const row: Record<string, unknown> = { timeMs: (timeMs += seconds * SECOND_MS) };
      for (const field of FIELDS) row[field] = columns[field]?.[index] ?? undefined;
      return row;
    });
  })
  .pipe(z.array(entry));

const sums = Object.fromEntries(SUMS.map((name) => [name, z.number()])) as Record<keyof Sums, z.ZodNumber>;
const scaling = z.object({
  metrics: z.array(z.object({ name: z.string(), perReplica: number })),
  otherRules: z.array(z.string()).optional(),
  scaleDownWindowMs: number,
  cronTriggers: z
    .array(z.object({ start: z.string(), end: z.string(), timezone: z.string(), replicas: z.number() }))
    .optional(),
});
const totals = z.object({
  earlier: z.object({ seenMs: z.number(), minimum: z.number(), maximum: number, scaling }).optional(),
  days: z.record(
    z.string(),
    z.object({ ...sums, price: z.object({ amount: z.number(), currency: z.string() }).optional() }),
  ),
});

const interval = z.object({
  fromMs: z.number(),
  toMs: z.number(),
  floor: z.number(),
  running: z.number(),
  ready: z.number(),
  isObserved: z.boolean(),
});

function format<Value>(schema: z.ZodType<Value>, toJson: (value: Value) => unknown): Format<Value> {
  return {
    pack: (value) => gzipSync(JSON.stringify(toJson(value))),
    unpack(packed) {
      try {
        return schema.parse(JSON.parse(gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()));
      } catch {
        return undefined;
      }
    },
  };
}

export const ENTRIES = format<Entry[]>(entryColumns, toColumns);
export const TOTALS = format<Totals>(totals, (value) => value);
export const RECENT = format<Recent>(
  totals.extend({ entries: entryColumns, uncounted: z.array(interval), lastTickMs: number }),
  (recent) => ({ ...recent, entries: toColumns(recent.entries) }),
);
