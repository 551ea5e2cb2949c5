import { dirname } from "node:path";
import { describeObject } from "../autoscalers/kinds.ts";
import { UsageError } from "../errors.ts";
import { readTextFile } from "../files/text-file.ts";
import { nearest } from "../nearest.ts";
import type { TargetConfig } from "../target.ts";
import { brokenTarget, resolveTarget } from "./resolve-target.ts";
import { type Config, resolveConfig } from "./resolve.ts";
import { onlyNamespaces, onlyTargets, targetSchema, topLevelSchema, type WrittenTopLevel } from "./schema.ts";
import { MAX_MISTAKES_SHOWN, Mistakes, type ParsedYaml, parseYaml } from "./yaml.ts";

const MAX_CONFIG_MEGABYTES = 2;
// Enough for every target to share several anchors, and far too few for an alias bomb.
const MAX_ALIASES = 20_000;

/** A target with a mistake is still listed, with its `error`, so that it fails alone. */
function readTargets(yaml: ParsedYaml, entries: unknown[], top: WrittenTopLevel): TargetConfig[] {
  const firstUses = new Map<string, number>();
  return entries.map((entry, index) => {
    const mistakes = new Mistakes(yaml, ["targets", index]);
    const isRepeated = (what: string, advice: string): boolean => {
      const first = firstUses.get(what) ?? index;
      firstUses.set(what, first);
      if (first < index) mistakes.add([], `repeats ${what} from targets[${first}]; ${advice}`);
      return first < index;
    };
    const fallbackName = `targets[${index}]`;
    const known = brokenTarget(entry, top, fallbackName);
    const object =
      known.object && isRepeated(describeObject(known.object), "two targets cannot set one floor, so merge them")
        ? undefined
        : known.object;
    const name = isRepeated(`the name "${known.name}"`, "give each target its own name") ? fallbackName : known.name;
    const written = mistakes.check(targetSchema, entry);
    const target = written && resolveTarget(written, top, mistakes.add);
    if (target && mistakes.messages.length === 0) return target;
    return {
      ...known,
      name,
      object,
      pool: object && known.pool,
      error: { code: "bad-config", message: mistakes.messages.join("\n") },
    };
  });
}

function refuse(messages: string[]): void {
  if (messages.length > 0) throw new UsageError(messages.slice(0, MAX_MISTAKES_SHOWN).join("\n"));
}

export function refuseMistakes(targets: readonly TargetConfig[], others: string[] = []): void {
  refuse([...others, ...targets.flatMap(({ error }) => error?.message ?? [])]);
}

/** Refuses a mistake at the top level, listing all others with it. Otherwise, a target with a mistake has `error` set. */
export function parseConfigLeniently(source: string, file: string): Config {
  const yaml = parseYaml(source, file, MAX_ALIASES);
  const mistakes = new Mistakes(yaml);
  const top = mistakes.check(topLevelSchema, yaml.data);
  const config = top && resolveConfig(top, dirname(file), mistakes.add);
  const targets = readTargets(yaml, onlyTargets.parse(yaml.data), top ?? {});
  // Without the top level, a target's pool or inherited settings would be reported wrongly.
  if (!config || mistakes.messages.length > 0)
    refuseMistakes(top || !/^(pools|defaults):/m.test(source) ? targets : [], mistakes.messages);
  return { ...config!, targets };
}

/** Refuses any mistake, and lists them all with their lines. */
export function parseConfig(source: string, file: string): Config {
  const config = parseConfigLeniently(source, file);
  refuseMistakes(config.targets);
  return config;
}

export function readConfigFile(file: string): string {
  const advice = "Write one as the README shows, or name another with --config.";
  return readTextFile(file, { what: "config", maxMegabytes: MAX_CONFIG_MEGABYTES, advice });
}

export function loadConfig(file: string): Config {
  return parseConfig(readConfigFile(file), file);
}

/** Only the objects and namespaces of a config whose top level is wrong, so that their floors can still be released. */
export function loadObjectsOnly(file: string): Config {
  const { data } = parseYaml(readConfigFile(file), file, MAX_ALIASES);
  const targets = onlyTargets.parse(data).map((entry, index) => brokenTarget(entry, {}, `targets[${index}]`));
  return { ...resolveConfig(onlyNamespaces.parse(data), "", () => {}), targets };
}

/** `name` is a target's name or, where that is enough to find it, its object's name or namespace/name. */
export function selectTargets(targets: readonly TargetConfig[], name: string | undefined): TargetConfig[] {
  if (name === undefined) return [...targets];
  const named = targets.filter((target) => target.name === name);
  const byObject = targets.filter(
    ({ object }) => object && [object.name, `${object.namespace}/${object.name}`].includes(name),
  );
  const chosen = named.length > 0 ? named : byObject;
  if (chosen.length === 1) return chosen;
  const names = targets.map((target) => target.name);
  const near = nearest(name, names);
  const hint = near ? `Did you mean "${near}"?` : `The targets are: ${names.slice(0, 20).join(", ")}.`;
  throw new UsageError(`There is no target named "${name}". ${hint}`);
}
