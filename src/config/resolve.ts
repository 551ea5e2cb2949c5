import { resolve } from "node:path";
import { describeObject, KINDS } from "../autoscalers/kinds.ts";
import type { PrometheusSettings } from "../sources/prometheus/client.ts";
import { DEFAULTS, type DemandSource, type ObjectReference, type Schedule, type TargetConfig } from "../target.ts";
import { SECOND_MS, type TimeRange } from "../time.ts";
import { clockTime } from "../wording.ts";
import type { WrittenConfig, WrittenSchedule, WrittenTarget } from "./schema.ts";
import { parseMoment } from "./values.ts";

export interface Config {
  prometheus?: PrometheusSettings | undefined;
  storeNamespace?: string | undefined;
  timezone: string;
  slackChannel?: string | undefined;
  /** Minutes after local midnight. */
  reportAtMinute: number;
  targets: TargetConfig[];
}

/** Reports a fault at a setting, named by its path from the group being read. */
type Complain = (path: PropertyKey[], message: string) => void;

const DEFAULT_REPORT_MINUTE = 7 * 60;
const DEFAULT_TIMEOUT_MS = 20 * SECOND_MS;

function within(complain: Complain, ...parent: PropertyKey[]): Complain {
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

function resolveObject(written: WrittenTarget, complain: Complain): ObjectReference | undefined {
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

function resolveDemand(written: WrittenTarget, complain: Complain): DemandSource | undefined {
  const { model, query, arrivals, ttft, labels = {}, metricPrefix = "vllm:", promptWeight, itl } = written;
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
  for (const key of ["labels", "metricPrefix", "arrivals", "promptWeight", "ttft", "itl"] as const) {
    if (written[key] !== undefined) complain([key], "applies only with model; remove it or set model");
  }
  if (query && written.capacity === undefined) {
    complain(
      ["capacity"],
      "is missing, and is learned only with model; expected the requests a second that one replica serves well",
    );
  }
  return query ? { kind: "query", query } : undefined;
}

type Sizing = Omit<TargetConfig, "name" | "observe" | "timezone" | "holidays" | "schedules" | "events" | "exclude">;

function resolveSizing(written: WrittenTarget, config: WrittenConfig): Sizing {
  return {
    replica: { capacityRps: written.capacity, coldStartMs: written.coldStart, gpusPerReplica: written.gpusPerReplica },
    intervalMs: config.interval ?? DEFAULTS.intervalMs,
    coverage: written.coverage ?? DEFAULTS.coverage,
    minReplicas: written.minReplicas ?? 0,
    maxFloor: written.maxFloor,
    priority: written.priority ?? DEFAULTS.priority,
    pool: config.pools
      ?.map((pool) => ({ ...pool, spare: pool.spare ?? "free" }))
      .find(({ name }) => name === written.pool),
    gpuHourPrice: written.gpuHourPrice ?? config.gpuHourPrice,
    currency: config.currency?.toUpperCase() ?? DEFAULTS.currency,
  };
}

function resolveTarget(written: WrittenTarget, config: WrittenConfig, complain: Complain): TargetConfig {
  const object = resolveObject(written, complain);
  const timezone = written.timezone ?? config.timezone ?? DEFAULTS.timezone;
  const holidays = written.holidays ?? [];
  return {
    name: written.name ?? object?.name ?? "",
    object,
    demand: resolveDemand(written, complain),
    ...resolveSizing(written, config),
    observe: written.observe ?? false,
    timezone,
    holidays,
    schedules: (written.schedules ?? []).map((schedule, index) =>
      resolveSchedule(schedule, { timezone, holidays }, within(complain, "schedules", index)),
    ),
    events: (written.events ?? []).map((event, index) => ({
      ...resolveRange(event, timezone, within(complain, "events", index)),
      name: event.name ?? event.from,
      minReplicas: event.minReplicas ?? 0,
      traffic: event.traffic,
    })),
    exclude: (written.exclude ?? []).map((range, index) =>
      resolveRange(range, timezone, within(complain, "exclude", index)),
    ),
  };
}

function resolvePrometheus(
  written: NonNullable<WrittenConfig["prometheus"]>,
  folder: string,
  complain: Complain,
): PrometheusSettings {
  const { url, headers = {}, basicAuth, bearerTokenFile, caFile, timeout = DEFAULT_TIMEOUT_MS } = written;
  if (basicAuth && bearerTokenFile) complain(["bearerTokenFile"], "cannot be set beside basicAuth; keep one of them");
  return {
    url,
    headers,
    timeoutMs: timeout,
    basicAuth: basicAuth && { ...basicAuth, passwordFile: resolve(folder, basicAuth.passwordFile) },
    bearerTokenFile: bearerTokenFile && resolve(folder, bearerTokenFile),
    caFile: caFile && resolve(folder, caFile),
  };
}

function refuseRepeats(keys: (string | undefined)[], advice: string, complain: Complain): void {
  keys.forEach((key, index) => {
    const first = keys.indexOf(key);
    if (key && first < index) complain(["targets", index], `repeats ${key} from targets[${first}]; ${advice}`);
  });
}

/** Fills in defaults and checks the settings against each other. Paths are relative to `folder`. */
export function resolveConfig(written: WrittenConfig, folder: string, complain: Complain): Config {
  const targets = written.targets.map((target, index) =>
    resolveTarget(target, written, within(complain, "targets", index)),
  );
  const objects = targets.map(({ object }) => object && describeObject(object));
  refuseRepeats(objects, "two targets would fight over it, so merge them", complain);
  const names = targets.map(({ name }) => name && `the name "${name}"`);
  refuseRepeats(names, "give each target a name of its own", complain);
  const prometheus =
    written.prometheus && resolvePrometheus(written.prometheus, folder, within(complain, "prometheus"));
  const { storeNamespace, slack, timezone = DEFAULTS.timezone } = written;
  const reportAtMinute = (slack?.reportAt ?? DEFAULT_REPORT_MINUTE) % (24 * 60);
  return { prometheus, storeNamespace, timezone, slackChannel: slack?.channel, reportAtMinute, targets };
}
