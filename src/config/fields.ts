import { z } from "zod";
import { nearest } from "../nearest.ts";
import type { ValueKind } from "./values.ts";
import { shownKey } from "./yaml.ts";

/** Text is quoted only if it looks like a number, time or date, because anything else could be a misplaced secret. */
function shown(input: unknown, path: PropertyKey[] = []): string {
  if (input === null) return "nothing";
  if (typeof input === "object") return Array.isArray(input) ? "a list" : "a group of settings";
  const isHarmless = /^-?\d[\d.,:/ -]{0,18}( ?[a-z%]{1,8})?$/.test(JSON.stringify(input).replaceAll('"', ""));
  return isHarmless && !["prometheus", "slack"].includes(String(path[0])) ? JSON.stringify(input) : "something else";
}

export function expecting(expected: string): { error: (issue: { input?: unknown; path?: PropertyKey[] }) => string } {
  return {
    error: ({ input, path }) =>
      input === undefined
        ? `is missing; expected ${expected}`
        : `expected ${expected}, but found ${shown(input, path)}`,
  };
}

export function field<Value>(kind: ValueKind<Value>): z.ZodType<Value, string | number> {
  const { error } = expecting(kind.expected);
  return z
    .union([z.string(), z.number()], { error })
    .describe(kind.expected)
    .transform((input, context) => {
      const value = kind.parse(String(input).trim());
      if (value !== undefined) return value;
      context.addIssue({ code: "custom", message: error({ input }) });
      return z.NEVER;
    });
}

export function text(expected: string, pattern = /\S/): z.ZodType<string, string | number> {
  return field({ expected, parse: (input) => (pattern.test(input) ? input : undefined) });
}

export function list<Item extends z.ZodType>(item: Item, limit = 1000): z.ZodArray<Item> {
  return z.array(item, expecting("a list")).max(limit, `has more than the limit of ${limit} entries`);
}

export const ONE_OR_MORE = "one value, or a list";

/** One value, or a list of them. */
export function oneOrMore<Value>(item: z.ZodType<Value>): z.ZodType<Value[]> {
  const asList = (input: unknown): unknown[] => (Array.isArray(input) ? input : [input]);
  return z.preprocess(asList, list(item).meta({ title: ONE_OR_MORE }));
}

/** A group of settings in which an unknown key is an error that suggests the near one. */
export function group<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const unknown = (key: string): string => {
    // By spelling, maxReplicas is nearest to minReplicas, which would turn a cap into replicas that always run.
    const near = nearest(/^max/i.test(key) && known.includes("maxFloor") ? "maxFloor" : key.slice(0, 40), known);
    return `unknown setting "${String(shownKey(key))}"; ${near ? `did you mean "${near}"?` : `expected one of ${known.join(", ")}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.slice(0, 5).map(unknown).join(" Also: ")
        : expecting(`settings such as ${known.slice(0, 3).join(", ")}`).error(issue),
  });
}
