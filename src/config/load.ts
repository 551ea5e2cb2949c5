import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { type Document, isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { KINDS } from "../autoscalers/kinds.ts";
import { messageOf, UsageError } from "../errors.ts";
import { readTextFile } from "../files/text-file.ts";
import { nearest } from "../nearest.ts";
import { objectOf, type ObjectReference, type TargetConfig } from "../target.ts";
import { type Config, resolveConfig } from "./resolve.ts";
import { configSchema } from "./schema.ts";

const MAX_CONFIG_MEGABYTES = 2;
const MAX_FAULTS_SHOWN = 20;
// Room for every target to share several anchors, yet far too little for an alias bomb.
const MAX_ALIASES = 20_000;

/** The line of the setting or, when it is missing, of the nearest group around it. */
function lineOf(document: Document, lines: LineCounter, path: PropertyKey[]): number {
  const node = document.getIn(path, true);
  if (isNode(node) && node.range) return lines.linePos(node.range[0]).line;
  return path.length > 0 ? lineOf(document, lines, path.slice(0, -1)) : 1;
}

function toData(document: Document, lines: LineCounter, file: string): unknown {
  const [fault] = document.errors;
  if (fault) {
    // The parser's own excerpt is left out, since a misplaced secret could be on that line.
    throw new UsageError(`${file}:${lines.linePos(fault.pos[0]).line}: not valid YAML: ${fault.message}`);
  }
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
  } catch (error) {
    throw new UsageError(`${file}: its anchors and aliases cannot be expanded: ${messageOf(error)}`);
  }
}

/** Checks the whole config at once, so that every mistake is listed with its line. */
export function parseConfig(source: string, file: string, keep = (data: unknown): unknown => data): Config {
  const lines = new LineCounter();
  // Text pasted from a web page or a chat brings no-break spaces and code fences with it.
  const plain = source.replaceAll("\u00A0", " ").replaceAll(/^```\w*$/gm, "");
  const document = parseDocument(plain, { lineCounter: lines, prettyErrors: false, merge: true });
  const faults: string[] = [];
  const complain = (path: PropertyKey[], message: string, at = path): void => {
    if (faults.length === MAX_FAULTS_SHOWN) return;
    const setting = path.length > 0 ? `${z.core.toDotPath(path)}: ` : "";
    faults.push(`${file}:${lineOf(document, lines, at)}: ${setting}${message}`);
  };

  const written = configSchema.safeParse(keep(toData(document, lines, file)));
  for (const issue of written.error?.issues ?? []) {
    const key = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    complain(issue.path, issue.message, [...issue.path, ...key]);
  }
  const config = written.data && resolveConfig(written.data, dirname(file), complain);
  if (!config || faults.length > 0) throw new UsageError(faults.join("\n"));
  return config;
}

function readConfigFile(file: string): string {
  const advice = "Write one as the README shows, or name another with --config.";
  return readTextFile(file, { what: "config", maxMegabytes: MAX_CONFIG_MEGABYTES, advice });
}

export function loadConfig(file: string): Config {
  return parseConfig(readConfigFile(file), file);
}

/** Reads only each target's object, for when other settings are wrong. */
export function loadObjects(file: string): ObjectReference[] {
  const objects = z.object(Object.fromEntries(KINDS.map(({ setting }) => [setting, z.unknown().optional()])));
  const named = objects.transform((object) => ({ ...object, name: randomUUID() }));
  const onlyObjects = (data: unknown): unknown => z.object({ targets: z.array(named) }).parse(data);
  return parseConfig(readConfigFile(file), file, onlyObjects).targets.map(objectOf);
}

export function selectTargets({ targets }: Config, name: string | undefined): TargetConfig[] {
  if (name === undefined) return targets;
  const chosen = targets.filter((target) => target.name === name);
  if (chosen.length > 0) return chosen;
  const names = targets.map((target) => target.name);
  const near = nearest(name, names);
  const hint = near ? `Did you mean "${near}"?` : `It has: ${names.slice(0, 20).join(", ")}.`;
  throw new UsageError(`The config has no target named "${name}". ${hint}`);
}
