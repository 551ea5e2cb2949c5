import type { Services } from "../jobs/services.ts";
import { loadConfig, selectTargets } from "../src/config/load.ts";
import type { Config } from "../src/config/resolve.ts";
import type { Target } from "../src/target.ts";
import { liveServices } from "./adapters.ts";
import { type CommonOptions, DEFAULT_CONFIG } from "./options.ts";

export interface Configured {
  config: Config;
  targets: Target[];
  services: Services;
}

/** The config, its chosen targets and the adapters that reach their servers. */
export function configured({ config: file = DEFAULT_CONFIG, target }: CommonOptions): Configured {
  const config = loadConfig(file);
  const targets = selectTargets(config, target);
  return { config, targets, services: liveServices(config, targets, file) };
}
