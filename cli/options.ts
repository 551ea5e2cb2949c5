import type { FileHints } from "../src/history/file.ts";

export const DEFAULT_CONFIG = "forewarm.yaml";

export interface CommonOptions {
  config?: string;
  target?: string;
  json?: boolean;
}

/** Values stay text until a command reads them, so that `--help` loads no library. */
export interface SourceOptions extends CommonOptions, Omit<FileHints, "timezone"> {
  history?: string;
  capacity?: string;
  coldStart?: string;
  interval?: string;
  timezone?: string;
  coverage?: string;
}
