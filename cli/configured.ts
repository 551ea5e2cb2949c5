import type { Services } from "../src/tick/services.ts";
import { loadConfig, selectTargets } from "../src/config/load.ts";
import type { Config } from "../src/config/resolve.ts";
import { UsageError } from "../src/errors.ts";
import { type ObjectReference, defaultConfig, type TargetConfig } from "../src/target.ts";
import { liveServices } from "./adapters.ts";
import { type CommonOptions, DEFAULT_CONFIG } from "./options.ts";

export interface Configured {
  config: Config;
  targets: TargetConfig[];
  services: Services;
}

/** The config, its chosen targets and the adapters that reach their servers. */
export function configured({ config: file = DEFAULT_CONFIG, target }: CommonOptions): Configured {
  const config = loadConfig(file);
  const targets = selectTargets(config, target);
  const needy = targets.find(({ demand }) => demand);
  if (needy && !config.prometheus) {
    throw new UsageError(`${file}: prometheus.url is missing; the target ${needy.name} needs it for its history.`);
  }
  return { config, targets, services: liveServices(config) };
}

/** For restoring objects without a config, by the load that their last run recorded. */
export function unconfigured(objects: ObjectReference[]): Omit<Configured, "config"> {
  const targets = objects.map((object) => ({ ...defaultConfig(`${object.namespace}/${object.name}`), object }));
  return { targets, services: liveServices({}) };
}
