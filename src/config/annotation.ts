import { kindOf } from "../autoscalers/kinds.ts";
import { messageOf, UsageError } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import { DEFAULTS, type ModelDemand, type ObjectReference, type TargetConfig } from "../target.ts";
import { brokenTarget, type Complain, type Inherited, resolveTarget } from "./resolve-target.ts";
import type { DiscoverEntry } from "./resolve.ts";
import { settingsSchema, type WrittenTarget } from "./schema.ts";
import { Mistakes, parseYaml } from "./yaml.ts";

// The annotation is another team's input. It may ask for less than its namespace's entry allows, and never for more.

export const TARGET_ANNOTATION = "forewarm/target";
const MAX_ANNOTATION_KILOBYTES = 16;
/** An alias could make a short annotation stand for a very large one. */
const MAX_ALIASES = 0;
const ASK = "ask whoever runs Forewarm";

function checkSources(
  { query, arrivals, gpuHourPrice, gpusPerReplica, labels = {} }: WrittenTarget,
  complain: Complain,
): void {
  const namespaceLabel = Object.keys(labels).find((label) => /namespace|^__/i.test(label));
  const reason = `is not allowed in an annotation, because it could read another namespace's metrics; ${ASK} to list this target in the config`;
  if (query !== undefined) complain(["query"], reason);
  if (arrivals !== undefined) complain(["arrivals"], reason);
  if (namespaceLabel) complain(["labels", namespaceLabel], reason);
  if (gpusPerReplica !== undefined) complain(["gpusPerReplica"], "is read from the pods; remove it");
  if (gpuHourPrice !== undefined) complain(["gpuHourPrice"], "is set only in the config; remove it");
}

function checkLimits(own: WrittenTarget, { pool, priority, maxFloor }: Limits, complain: Complain): void {
  if (own.pool !== undefined && own.pool !== pool)
    complain(["pool"], `is set for the whole namespace; remove it, or ${ASK}`);
  if ((own.priority ?? 0) > priority)
    complain(["priority"], `is above this namespace's limit of ${priority}; lower it, or ${ASK}`);
  const checkFloor = (path: PropertyKey[], replicas: number | null | undefined): void => {
    if ((replicas ?? 0) > maxFloor)
      complain(path, `is above this namespace's maxFloor of ${maxFloor}; lower it, or ${ASK}`);
  };
  checkFloor(["minReplicas"], own.minReplicas);
  checkFloor(["maxFloor"], own.maxFloor);
  for (const list of ["schedules", "events"] as const) {
    own[list]?.forEach(({ minReplicas }, index) => checkFloor([list, index, "minReplicas"], minReplicas));
  }
}

interface Limits {
  pool: string | undefined;
  priority: number;
  maxFloor: number;
}

function limitsOf(entry: DiscoverEntry, { defaults }: Inherited): Limits {
  return {
    pool: entry.pool ?? defaults?.pool ?? undefined,
    priority: entry.priority ?? defaults?.priority ?? DEFAULTS.priority,
    maxFloor: entry.maxFloor ?? defaults?.maxFloor ?? Infinity,
  };
}

function identityOf(object: ObjectReference): WrittenTarget {
  const { namespace, name } = object;
  return { name: `${namespace}.${name}`, [kindOf(object).setting]: { namespace, name } };
}

/** A discovered target that fails, and still counts in its namespace's pool. */
export function failedTarget(
  object: ObjectReference,
  entry: DiscoverEntry,
  top: Inherited,
  error: Notice | undefined,
): TargetConfig {
  const { pool, maxFloor: floorLimit } = limitsOf(entry, top);
  const defaults = { ...top.defaults, pool };
  return { ...brokenTarget({}, { ...top, defaults }, identityOf(object).name!), object, floorLimit, error };
}

function readAnnotation(
  text: string,
  object: ObjectReference,
  limits: Limits | undefined,
  top: Inherited,
): TargetConfig {
  if (Buffer.byteLength(text) > MAX_ANNOTATION_KILOBYTES * 1024) {
    throw new UsageError(`${TARGET_ANNOTATION}: it is over the limit of ${MAX_ANNOTATION_KILOBYTES} KB. Shorten it.`);
  }
  const yaml = parseYaml(text, TARGET_ANNOTATION, MAX_ALIASES);
  const mistakes = new Mistakes(yaml);
  // Helm and kubectl users often write "true" to opt in.
  const own = mistakes.check(settingsSchema, yaml.data === true ? {} : yaml.data) ?? {};
  checkSources(own, mistakes.add);
  // A limit may have been lowered under a running target. If that stopped its ticks, its floor would stay above the limit.
  const excesses = new Mistakes(yaml);
  if (limits) checkLimits(own, limits, excesses.add);
  const settings = {
    model: top.defaults?.model ?? [],
    ...own,
    priority: limits ? Math.min(own.priority ?? Infinity, limits.priority) : own.priority,
    pool: limits?.pool,
    query: undefined,
  };
  const defaults = { ...top.defaults, arrivals: undefined };
  const target = resolveTarget({ ...settings, ...identityOf(object) }, { ...top, defaults }, mistakes.add);
  if (mistakes.messages.length > 0) throw new UsageError([...mistakes.messages, ...excesses.messages].join("\n"));
  const [floorLimit, demand] = [limits?.maxFloor ?? Infinity, target.demand as ModelDemand];
  const maxFloor = Math.min(target.maxFloor ?? Infinity, floorLimit);
  return {
    ...target,
    demand: { ...demand, ownNamespaceOnly: true },
    floorLimit,
    overLimit: excesses.messages.length > 0 ? { code: "bad-config", message: excesses.messages.join("\n") } : undefined,
    minReplicas: Math.min(target.minReplicas, floorLimit),
    maxFloor: maxFloor < Infinity ? maxFloor : undefined,
  };
}

/** Throws a UsageError that lists the annotation's mistakes. Without `entry`, no namespace's limits are checked. */
export function checkAnnotation(
  text: string,
  object: ObjectReference,
  entry: DiscoverEntry | undefined,
  top: Inherited,
): void {
  const { overLimit } = readAnnotation(text, object, entry && limitsOf(entry, top), top);
  if (overLimit) throw new UsageError(overLimit.message);
}

/** The target that an annotation describes. If the annotation is wrong, the target has `error` set. */
export function annotatedTarget(
  text: string,
  object: ObjectReference,
  entry: DiscoverEntry,
  top: Inherited,
): TargetConfig {
  try {
    return readAnnotation(text, object, limitsOf(entry, top), top);
  } catch (error) {
    return failedTarget(object, entry, top, { code: "bad-config", message: messageOf(error) });
  }
}
