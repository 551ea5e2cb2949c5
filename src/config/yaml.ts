import { type Document, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";
import { UsageError } from "../errors.ts";

interface Mistake {
  line: number;
  text: string;
}

export interface ParsedYaml {
  data: unknown;
  /** Formats a mistake with its file, line and setting. `at` is where to find the line, if not at `path`. */
  describe: (path: PropertyKey[], message: string, at?: PropertyKey[]) => Mistake;
}

/** Fifty lines or list entries for each of 2,000 targets. */
const MAX_ENTRIES = 100_000;
export const MAX_MISTAKES_SHOWN = 20;

/** The line of a setting or, when it is missing, of the nearest group around it. */
function lineOf(document: Document, lines: LineCounter, path: PropertyKey[]): number {
  const node = document.getIn(path, true);
  if (isNode(node) && node.range) return lines.linePos(node.range[0]).line;
  return path.length > 0 ? lineOf(document, lines, path.slice(0, -1)) : 1;
}

/** The library's own check compares every pair of keys, which takes minutes on a large file. */
function findRepeatedKey(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const repeated = items
        .map(({ key }) => key)
        .filter(isScalar)
        .find(({ value }) => typeof value !== "symbol" && seen.size === seen.add(value).size);
      offset ??= repeated?.range?.[0];
    },
  });
  return offset;
}

/** A key is shown only if it looks like a name, because a mistyped line can turn a secret into a key. */
export function shownKey(key: PropertyKey): PropertyKey {
  return typeof key === "number" || /^[a-z]{1,16}([A-Z_-]?[a-zA-Z][a-z]{1,16}){0,3}$/.test(String(key)) ? key : "...";
}

/** No message quotes the text, which may hold a misplaced secret. */
export function parseYaml(source: string, file: string, maxAliasCount: number): ParsedYaml {
  if (source.split(/[\n,[{]|- /, MAX_ENTRIES + 1).length > MAX_ENTRIES) {
    throw new UsageError(
      `${file}: it is over the limit of ${MAX_ENTRIES} lines and list entries. Move shared settings to defaults.`,
    );
  }
  const lines = new LineCounter();
  // Text pasted from a web page or a chat brings no-break spaces and code fences with it.
  const plain = source.replaceAll("\u00A0", " ").replaceAll(/^```\w*$/gm, "");
  const document = parseDocument(plain, {
    lineCounter: lines,
    prettyErrors: false,
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  const invalid = (offset: number, cause: string): UsageError =>
    new UsageError(`${file}:${lines.linePos(offset).line}: not valid YAML: ${cause}.`);
  const [error] = document.errors;
  if (error)
    throw invalid(
      error.pos[0],
      `${error.code.toLowerCase().replaceAll("_", " ")}. Check the indentation, quotes and brackets`,
    );
  const repeatedAt = findRepeatedKey(document);
  if (repeatedAt !== undefined) throw invalid(repeatedAt, "this setting is repeated. Keep one");
  try {
    return {
      data: document.toJS({ maxAliasCount }) ?? {},
      describe(path, message, at = path) {
        const setting = path.length > 0 ? `${z.core.toDotPath(path.map(shownKey))}: ` : "";
        const line = lineOf(document, lines, at);
        return { line, text: `${file}:${line}: ${setting}${message}` };
      },
    };
  } catch {
    if (maxAliasCount === 0)
      throw new UsageError(`${file}: aliases (*name) are not allowed here. Write the value out.`);
    throw new UsageError(
      `${file}: its aliases cannot be expanded. Check that each *alias has an &anchor above it, and that they are not nested deeply.`,
    );
  }
}

/** Collects the mistakes in one part of a YAML document. */
export class Mistakes {
  private readonly found: Mistake[] = [];
  private readonly yaml: ParsedYaml;
  private readonly parent: PropertyKey[];

  constructor(yaml: ParsedYaml, parent: PropertyKey[] = []) {
    this.yaml = yaml;
    this.parent = parent;
  }

  readonly add = (path: PropertyKey[], message: string, key: PropertyKey[] = []): void => {
    const whole = [...this.parent, ...path];
    if (this.found.length < MAX_MISTAKES_SHOWN) this.found.push(this.yaml.describe(whole, message, [...whole, ...key]));
  };

  /** In the order of their lines. */
  get messages(): string[] {
    return this.found.toSorted((first, second) => first.line - second.line).map(({ text }) => text);
  }

  /** Undefined if the data does not fit the schema. */
  check<Value>(schema: z.ZodType<Value>, data: unknown): Value | undefined {
    const { data: value, error } = schema.safeParse(data);
    for (const issue of error?.issues ?? [])
      this.add(issue.path, issue.message, issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : []);
    return value;
  }
}
