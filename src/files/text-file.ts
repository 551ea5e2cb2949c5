import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf, UsageError } from "../errors.ts";
import { redactOutput } from "../secrets.ts";

interface Expectation {
  what: string;
  maxMegabytes: number;
  advice: string;
}

/** A pipe has no size to check beforehand, so this reads until one byte past the limit. */
function readUpTo(file: string, maxBytes: number): Uint8Array {
  const buffer = Buffer.allocUnsafe(maxBytes + 1);
  const descriptor = openSync(file, "r");
  try {
    let length = 0;
    for (let count = -1; count !== 0 && length <= maxBytes; length += count) {
      count = readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

/** Reads UTF-8, or UTF-16 with a byte order mark. Line endings stay as they are. */
export function readRawText(file: string, { what, maxMegabytes, advice }: Expectation): string {
  const maxBytes = maxMegabytes * 2 ** 20;
  let bytes: Uint8Array;
  try {
    bytes = readUpTo(file, maxBytes);
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new UsageError(`Cannot read the ${what} ${file}: ${cause}. ${advice}`);
  }
  if (bytes.length > maxBytes) {
    throw new UsageError(`The ${what} ${file} is over the limit of ${maxMegabytes} MB. Check the path, or shorten it.`);
  }
  return legacyHookDecode(bytes);
}

/** Reads a small file, with every line ending turned into a line feed. */
export function readTextFile(file: string, expectation: Expectation): string {
  return readRawText(file, expectation).replaceAll(/\r\n?/g, "\n");
}

export function writeTextFile(file: string, text: string): void {
  try {
    writeFileSync(file, redactOutput(text));
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}. Check that its folder exists and is writable.`);
  }
}

/** Counts without allocating, so that a limit can be checked before parsing. */
export function countOf(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}
