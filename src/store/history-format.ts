import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { Start } from "../learning/cold-start.ts";
import { DEMAND_COLUMNS, HEALTH_COLUMNS, type Measurements, STEP_MS } from "../learning/measurements.ts";
import { CAPACITY_SIGNALS, type LearnedCapacity } from "../learning/stored-capacity.ts";

/** What is kept of one target between runs. */
export interface StoredHistory {
  /** What the samples were read from, so that those of another query are never mixed in. */
  source: string;
  measurements: Measurements;
  /** Once another workload has served the model beside this one, only this one's pods count, even while it has none. */
  hasNeighbour?: boolean | undefined;
  capacity?: LearnedCapacity | undefined;
  starts: Start[];
}

export const STORE_VERSION = 1;
const MAX_UNPACKED_BYTES = 8 * 2 ** 20;

// Checked by hand, as zod takes longer over these long arrays than the forecast does.
const column = z
  .custom<(number | null)[]>(
    (input) =>
      Array.isArray(input) && input.every((value) => value === null || (typeof value === "number" && value >= 0)),
  )
  .transform((values) => new Float64Array(values.map((value) => value ?? NaN)));

const figure = z.object({
  rps: z.number().positive(),
  tokensPerRequest: z.number().positive().optional(),
  signal: z.enum(Object.keys(CAPACITY_SIGNALS) as LearnedCapacity["signal"][]),
});

const storedHistory = z.object({
  source: z.string(),
  measurements: z.object({
    startMs: z.int().multipleOf(STEP_MS),
    length: z.int().nonnegative(),
    columns: z.partialRecord(z.enum([...DEMAND_COLUMNS, ...HEALTH_COLUMNS]), column),
  }),
  hasNeighbour: z.boolean().optional(),
  capacity: figure.extend({ setup: z.string(), setupSinceMs: z.int(), inherited: figure.optional() }).optional(),
  starts: z.array(
    z.object({
      id: z.string(),
      revision: z.string(),
      kind: z.enum(["fresh", "warm", "rollout"]),
      createdMs: z.number(),
      waitMs: z.number(),
      totalMs: z.number(),
    }),
  ),
});

/** Gzipped JSON, in which an unknown sample is null. */
export function packHistory({ measurements, ...rest }: StoredHistory): Buffer {
  const columns = Object.fromEntries(
    Object.entries(measurements.columns).map(([name, values]) => [name, Array.from(values)]),
  );
  return gzipSync(JSON.stringify({ ...rest, measurements: { ...measurements, columns } }), { level: 3 });
}

/** Undefined if it is damaged. */
export function unpackHistory(packed: Buffer): StoredHistory | undefined {
  try {
    return storedHistory.parse(JSON.parse(gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()));
  } catch {
    return undefined;
  }
}
