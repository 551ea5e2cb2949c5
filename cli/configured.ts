import { parseConfigLeniently, readConfigFile, refuseMistakes, selectTargets } from "../src/config/load.ts";
import type { Config } from "../src/config/resolve.ts";
import { UsageError } from "../src/errors.ts";
import type { TargetConfig } from "../src/target.ts";
import { listTargets } from "../src/tick/list-targets.ts";
import type { Services } from "../src/tick/services.ts";
import { liveServices } from "./adapters.ts";
import { type CommonOptions, DEFAULT_CONFIG } from "./options.ts";

export interface Configured {
  config: Config;
  targets: TargetConfig[];
  services: Services;
}

export function requirePrometheus(
  { prometheus, discover }: Config,
  targets: readonly TargetConfig[],
  file: string,
): void {
  const needy = discover.length > 0 ? "discover" : targets.find(({ demand }) => demand)?.name;
  if (needy && !prometheus)
    throw new UsageError(`${file}: prometheus.url is missing; ${needy} needs it for its history.`);
}

/** The config, the targets that it lists, and the adapters that reach their servers. Nothing is discovered yet. */
export function configured({ config: file = DEFAULT_CONFIG }: Pick<CommonOptions, "config">): Configured {
  const config = parseConfigLeniently(readConfigFile(file), file);
  return { config, targets: config.targets, services: liveServices(config) };
}

/**
 * `fleet` is every target, listed or discovered, and `targets` those that `--target` selects. A target with a mistake
 * fails alone. With "strict", for commands that a person runs to look at the config, a mistake in the file stops them.
 */
export async function loadFleet(
  options: CommonOptions,
  mode?: "strict",
): Promise<Configured & { fleet: TargetConfig[] }> {
  const { config, services } = configured(options);
  const fleet = await listTargets(services.cluster, config);
  const targets = selectTargets(fleet, options.target);
  requirePrometheus(config, targets, options.config ?? DEFAULT_CONFIG);
  if (mode === "strict") refuseMistakes(targets.filter((target) => config.targets.includes(target)));
  return { config, services, targets, fleet };
}
