import { z } from "zod";
import { nearest } from "../nearest.ts";
import type { ValueKind } from "./values.ts";

function shown(input: unknown): string {
  if (input === null) return "nothing";
  if (typeof input === "object") return Array.isArray(input) ? "a list" : "a group of settings";
  return JSON.stringify(input).slice(0, 80);
}

export function expecting(expected: string): { error: (issue: { input?: unknown }) => string } {
  return {
    error: ({ input }) =>
      input === undefined ? `is missing; expected ${expected}` : `expected ${expected}, but found ${shown(input)}`,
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
    // The nearest by spelling would turn a cap into replicas that are always paid for.
    const near = nearest(/^max/i.test(key) && known.includes("maxFloor") ? "maxFloor" : key, known);
    return `unknown setting "${key}"; ${near ? `did you mean "${near}"?` : `expected one of ${known.join(", ")}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map(unknown).join(" Also: ")
        : expecting(`settings such as ${known.slice(0, 3).join(", ")}`).error(issue),
  });
}
