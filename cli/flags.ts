import { moment, parseMoment, type ValueKind } from "../src/config/values.ts";
import { UsageError } from "../src/errors.ts";

export function readFlag<Value>(flag: string, text: string | undefined, kind: ValueKind<Value>): Value | undefined {
  const value = text === undefined ? undefined : kind.parse(text.trim());
  if (text !== undefined && value === undefined) {
    throw new UsageError(`${flag}: expected ${kind.expected}, but found "${text}"`);
  }
  return value;
}

/** A time without an offset is in the given zone. */
export function readTimeFlag(flag: string, text: string | undefined, zone: string): number | undefined {
  if (text === "now") return Date.now();
  return readFlag(flag, text, { expected: moment.expected, parse: (input) => parseMoment(input, zone)?.toMillis() });
}
