import { resolve } from "node:path";
import { UsageError } from "../src/errors.ts";
import type { FileHints } from "../src/sources/file/file.ts";

export const DEFAULT_CONFIG = "forewarm.yaml";

export interface CommonOptions {
  config?: string;
  target?: string;
  json?: boolean;
  details?: boolean;
}

/** Values stay text until a command reads them, so that `--help` loads no library. */
export interface SourceOptions extends CommonOptions, Omit<FileHints, "timezone"> {
  history?: string;
  capacity?: string;
  coldStart?: string;
  interval?: string;
  timezone?: string;
  coverage?: string;
  html?: string;
  gpus?: string;
  price?: string;
}

export function refuseOverwrite(
  { history, config = DEFAULT_CONFIG }: SourceOptions,
  ...outputs: (string | undefined)[]
): void {
  if (outputs[0] && outputs[1] && resolve(outputs[0]) === resolve(outputs[1]))
    throw new UsageError(`Two outputs would overwrite each other in ${outputs[0]}. Name a file for each.`);
  const input = [history, config].find(
    (file) => file && outputs.some((output) => output && resolve(output) === resolve(file)),
  );
  if (input) throw new UsageError(`That would overwrite the input ${input}. Name another file to write to.`);
}
