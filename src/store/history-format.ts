import { constants, gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { Start } from "../learning/cold-start.ts";
import { EVIDENCE_WINDOW_MS } from "../learning/evidence.ts";
import {
  type Columns,
  DEMAND_COLUMNS,
  HEALTH_COLUMNS,
  type Measurements,
  MINUTE_COLUMNS,
  minuteCount,
  STEP_MS,
} from "../learning/measurements.ts";
import { type LearnedCapacity, storedCapacity } from "../learning/stored-capacity.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { BYTES_PER_SAMPLE, MINUTE_DIGITS, packColumn, STEP_DIGITS, unpackColumn } from "./history-columns.ts";

/** The end of a step in which fewer replicas were scraped than were ready, and how many were ready. */
export type ShortStep = [endMs: number, readyReplicas: number];

/** What is kept of one target between runs. */
export interface StoredHistory {
  /** What the samples were read from, so that those of another query are never mixed in. */
  source: string;
  measurements: Measurements;
  /** Once another workload has served the model beside this one, only this one's pods count, even while it has none. */
  hasNeighbour?: boolean | undefined;
  /** Prometheus has not yet been asked for every column up to this time. */
  unreadUntilMs?: number | undefined;
  /** Whether the columns for learning capacity were asked for. */
  hasHealth?: boolean | undefined;
  /** These steps will be read again, when the pods that were ready in them may be gone. */
  shortSteps?: ShortStep[] | undefined;
  capacity?: LearnedCapacity | undefined;
  starts: Start[];
}

export const STORE_VERSION = 2;
const MAX_UNPACKED_BYTES = 8 * 2 ** 20;
const MAX_STEPS = (366 * DAY_MS) / STEP_MS;
/** Older samples of these columns are never used. */
const RECENT_ONLY: readonly string[] = [...HEALTH_COLUMNS, "interTokenSeconds"];

const stepColumn = z.enum([...DEMAND_COLUMNS, ...HEALTH_COLUMNS]);
const count = z.int().nonnegative();
const grid = z.object({ startMs: z.int().multipleOf(STEP_MS), length: count.max(MAX_STEPS) });

const inEveryVersion = z.object({
  source: z.string(),
  hasNeighbour: z.boolean().optional(),
  capacity: storedCapacity.optional(),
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

// One check for the whole array, because a schema for each sample is slow.
const jsonColumn = z
  .custom<(number | null)[]>(
    (input) =>
      Array.isArray(input) && input.every((value) => value === null || (typeof value === "number" && value >= 0)),
  )
  .transform((values) => new Float64Array(values.map((value) => value ?? NaN)));

/** Version 1 is all JSON, with null for an unknown sample. It lacks columns, so all of its time is read again. */
const version1 = inEveryVersion
  .extend({ measurements: grid.extend({ columns: z.partialRecord(stepColumn, jsonColumn) }) })
  .transform((history): StoredHistory => {
    const { startMs, length } = history.measurements;
    return { ...history, unreadUntilMs: startMs + length * STEP_MS };
  });

/** Version 2 is one line of JSON, and then each column's bytes. For each column, the line gives the indexes it holds. */
const indexRange = z.tuple([count, count]);
const version2 = inEveryVersion.extend({
  version: z.literal(STORE_VERSION),
  unreadUntilMs: z.int().optional(),
  hasHealth: z.boolean().optional(),
  shortSteps: z.array(z.tuple([z.int(), z.number()])).optional(),
  measurements: grid.extend({
    minuteCount: count.max((MAX_STEPS * STEP_MS) / MINUTE_MS),
    columns: z.array(z.tuple([stepColumn, indexRange])),
    minutes: z.array(z.tuple([z.enum(MINUTE_COLUMNS), indexRange])),
  }),
});

type ColumnList<Name> = [name: Name, indexes: [from: number, to: number]][];

function pack({ measurements, ...rest }: StoredHistory, minuteDays: number): Buffer {
  const { startMs, length, columns, minutes = {} } = measurements;
  const parts: Uint8Array[] = [];
  function add(all: Columns<string>, digits: number, keptOf: (name: string) => number): ColumnList<string> {
    return Object.entries(all).flatMap(([name, values = new Float64Array()]): ColumnList<string> => {
      const to = values.findLastIndex((value) => !Number.isNaN(value)) + 1;
      const firstKnown = values.findIndex((value) => !Number.isNaN(value));
      const from = Math.max(0, firstKnown, values.length - keptOf(name));
      if (from >= to) return [];
      parts.push(packColumn(values.subarray(from, to), digits));
      return [[name, [from, to]]];
    });
  }
  const contents = {
    startMs,
    length,
    minuteCount: minuteCount(measurements),
    columns: add(columns, STEP_DIGITS, (name) => (RECENT_ONLY.includes(name) ? EVIDENCE_WINDOW_MS / STEP_MS : length)),
    minutes: add(minutes, MINUTE_DIGITS, () => (minuteDays * DAY_MS) / MINUTE_MS),
  };
  const header = JSON.stringify({ version: STORE_VERSION, ...rest, measurements: contents });
  // The differences hardly repeat, so a search for longer matches would only cost time.
  return gzipSync(Buffer.concat([Buffer.from(`${header}\n`), ...parts]), { strategy: constants.Z_RLE });
}

/** If it is larger than `maxBytes`, the oldest minutes are left out. The five-minute columns still cover their time. */
export function packHistory(history: StoredHistory, maxBytes = Infinity): Buffer {
  let minuteDays = Math.ceil((minuteCount(history.measurements) * MINUTE_MS) / DAY_MS);
  for (;;) {
    const packed = pack(history, minuteDays);
    if (packed.length <= maxBytes || minuteDays === 0) return packed;
    minuteDays = Math.floor(0.7 * minuteDays);
  }
}

function unpackVersion2(header: unknown, bytes: Buffer): StoredHistory {
  const { version: _version, measurements: contents, ...rest } = version2.parse(header);
  let offset = 0;
  function read<Name extends string>(list: ColumnList<Name>, digits: number, length: number): Columns<Name> {
    const columns: Columns<Name> = {};
    for (const [name, [from, to]] of list) {
      const values = (columns[name] = new Float64Array(length).fill(NaN)).subarray(from, to);
      unpackColumn(bytes.subarray(offset), digits, values);
      offset += values.length * BYTES_PER_SAMPLE;
    }
    return columns;
  }
  const { startMs, length } = contents;
  const columns = read(contents.columns, STEP_DIGITS, length);
  const minutes = contents.minutes.length > 0 ? read(contents.minutes, MINUTE_DIGITS, contents.minuteCount) : undefined;
  if (offset !== bytes.length) throw new Error("The columns do not have the stated length");
  return { ...rest, measurements: { startMs, length, columns, minutes } };
}

/** Opens any version. Undefined if it is damaged. */
export function unpackHistory(packed: Buffer): StoredHistory | undefined {
  try {
    const bytes = gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES });
    const lineEnd = bytes.indexOf("\n");
    return lineEnd < 0
      ? version1.parse(JSON.parse(bytes.toString()))
      : unpackVersion2(JSON.parse(bytes.toString("utf8", 0, lineEnd)), bytes.subarray(lineEnd + 1));
  } catch {
    return undefined;
  }
}
