import { KINDS } from "../autoscalers/kinds.ts";
import {
  type DatedEvent,
  DEFAULTS,
  type DemandSource,
  type ObjectReference,
  type PoolConfig,
  type Schedule,
  type TargetConfig,
} from "../target.ts";
import type { TimeRange } from "../time.ts";
import { clockTime } from "../wording.ts";
import { targetIdentity, type WrittenSchedule, type WrittenTarget, type WrittenTopLevel } from "./schema.ts";
import { parseMoment } from "./values.ts";

/** Reports a mistake in a setting, named by its path from the group being read. */
export type Complain = (path: PropertyKey[], message: string) => void;

/** The top-level settings that a target inherits. */
export type Inherited = Partial<
  Pick<WrittenTopLevel, "defaults" | "pools" | "interval" | "timezone" | "gpuHourPrice" | "currency">
>;

const MODEL_SETTINGS = ["labels", "metricPrefix", "arrivals", "promptWeight", "ttft", "itl"] as const;

export function within(complain: Complain, ...parent: PropertyKey[]): Complain {
  return (path, message) => complain([...parent, ...path], message);
}

function resolveSchedule(
  written: WrittenSchedule,
  inherited: Pick<Schedule, "timezone" | "holidays">,
  complain: Complain,
): Schedule {
  const { from, to, minReplicas, timezone = inherited.timezone, holidays = inherited.holidays } = written;
  if (from === to) complain(["to"], "is the same as from; for a whole day, write from 00:00 to 24:00");
  if (from === 24 * 60) complain(["from"], "cannot be 24:00; write 00:00 and name the next day");
  const name = written.name ?? `${clockTime(from)}-${clockTime(to)}`;
  return { name, weekdays: written.days.flat(), fromMinute: from, toMinute: to, minReplicas, timezone, holidays };
}

function resolveRange({ from, to }: { from: string; to: string }, timezone: string, complain: Complain): TimeRange {
  const fromMs = parseMoment(from, timezone)?.toMillis() ?? NaN;
  // People mean a last day to be included.
  const toMs =
    parseMoment(to, timezone)
      ?.plus({ days: to.includes(":") ? 0 : 1 })
      .toMillis() ?? NaN;
  if (!(toMs > fromMs)) complain(["to"], `must be later than from (${from})`);
  return { fromMs, toMs };
}

function resolveEvent(
  event: NonNullable<WrittenTarget["events"]>[number],
  timezone: string,
  hasDemand: boolean,
  complain: Complain,
): DatedEvent {
  const { minReplicas, traffic } = event;
  if (minReplicas === undefined && traffic === undefined)
    complain([], "needs minReplicas, such as 12, or traffic, such as 3x");
  if (minReplicas === undefined && !hasDemand)
    complain(["traffic"], "multiplies the forecast, so the target needs model or query");
  return {
    ...resolveRange(event, timezone, complain),
    name: event.name ?? event.from,
    minReplicas: minReplicas ?? 0,
    traffic,
  };
}

function resolveObject(written: object, complain: Complain): ObjectReference | undefined {
  const objects = written as Record<string, Omit<ObjectReference, "kind"> | undefined>;
  const [kind, other] = KINDS.filter(({ setting }) => objects[setting]);
  if (!kind)
    complain(
      [],
      `needs its autoscaler as namespace/name, in one of: ${KINDS.map(({ setting }) => setting).join(", ")}`,
    );
  else if (other)
    complain([other.setting], `cannot be set beside ${kind.setting}; keep the one that scales the workload`);
  return kind && { kind: kind.name, ...objects[kind.setting]! };
}

export function resolvePool(
  name: string | null | undefined,
  { pools }: Inherited,
  complain: Complain,
): PoolConfig | undefined {
  const pool = pools?.find((each) => each.name === name);
  if (name && !pool)
    complain(
      ["pool"],
      `is not the name of one of the pools: ${pools?.map((each) => each.name).join(", ") || "there are none"}`,
    );
  return pool && { ...pool, spare: pool.spare ?? "free" };
}

/** A default that does not apply to this target, such as `ttft` beside a `query`, is ignored. Its own setting is a mistake. */
function resolveDemand(own: WrittenTarget, all: WrittenTarget, complain: Complain): DemandSource | undefined {
  const { model, query } = (own.model ?? own.query) ? own : all;
  const { arrivals, ttft, itl, promptWeight, labels = {}, metricPrefix = "vllm:" } = all;
  if (model && query) complain(["query"], "cannot be set beside model; keep one of them");
  if (model)
    return {
      kind: "model",
      models: model,
      labels,
      metricPrefix,
      arrivals,
      promptWeight,
      firstTokenGoalMs: ttft,
      tokenLatencyGoalMs: itl,
    };
  for (const key of MODEL_SETTINGS) {
    if (own[key] !== undefined) complain([key], "applies only with model; remove it or set model");
  }
  if (query && all.capacity === undefined) {
    complain(
      ["capacity"],
      "is missing, and is learned only with model; expected the requests a second that one replica serves well",
    );
  }
  return query ? { kind: "query", query } : undefined;
}

type Calendar = Pick<TargetConfig, "timezone" | "holidays" | "schedules" | "events" | "exclude">;

function resolveCalendar(written: WrittenTarget, top: Inherited, needsDemand: boolean, complain: Complain): Calendar {
  const timezone = written.timezone ?? top.timezone ?? DEFAULTS.timezone;
  const holidays = written.holidays ?? [];
  const each = <Item, Result>(
    key: string,
    items: Item[] | null | undefined,
    resolve: (item: Item, inner: Complain) => Result,
  ): Result[] => (items ?? []).map((item, index) => resolve(item, within(complain, key, index)));
  return {
    timezone,
    holidays,
    schedules: each("schedules", written.schedules, (schedule, inner) =>
      resolveSchedule(schedule, { timezone, holidays }, inner),
    ),
    events: each("events", written.events, (event, inner) => resolveEvent(event, timezone, !needsDemand, inner)),
    exclude: each("exclude", written.exclude, (range, inner) => resolveRange(range, timezone, inner)),
  };
}

/** A target's own setting replaces the one in `defaults`. */
export function resolveTarget(own: WrittenTarget, top: Inherited, complain: Complain): TargetConfig {
  const written = { ...top.defaults, ...own };
  const object = resolveObject(written, complain);
  const demand = resolveDemand(own, written, complain);
  // Only a target with its own capacity can be replayed from a file, where it needs no model.
  const needsDemand = !demand && own.events !== undefined && written.capacity === undefined;
  return {
    name: written.name ?? object?.name ?? "",
    object,
    demand,
    replica: { capacityRps: written.capacity, coldStartMs: written.coldStart, gpusPerReplica: written.gpusPerReplica },
    intervalMs: top.interval ?? DEFAULTS.intervalMs,
    coverage: written.coverage ?? DEFAULTS.coverage,
    minReplicas: written.minReplicas ?? 0,
    maxFloor: written.maxFloor ?? undefined,
    pool: resolvePool(written.pool, top, complain),
    priority: written.priority ?? DEFAULTS.priority,
    gpuHourPrice: written.gpuHourPrice ?? top.gpuHourPrice,
    currency: top.currency?.toUpperCase() ?? DEFAULTS.currency,
    observe: written.observe ?? false,
    ...resolveCalendar(written, top, needsDemand, complain),
  };
}

/** What can still be read of a target that may have a mistake: its name, object, pool and GPUs. */
export function brokenTarget(entry: unknown, top: Inherited, fallbackName: string): TargetConfig {
  const { pool, gpusPerReplica } = top.defaults ?? {};
  const target = resolveTarget(targetIdentity.parse(entry), { ...top, defaults: { pool, gpusPerReplica } }, () => {});
  return { ...target, name: target.name || fallbackName };
}
