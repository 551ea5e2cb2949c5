import { release } from "../../jobs/release.ts";
import { loadConfig, loadObjectsOnly } from "../../src/config/load.ts";
import type { Config } from "../../src/config/resolve.ts";
import { UsageError } from "../../src/errors.ts";
import { openTicker } from "../../src/kubernetes/ticker.ts";
import { kubernetes, liveServices } from "../adapters.ts";
import { type Configured, configured, requirePrometheus } from "../configured.ts";
import { isReleaseForced } from "../environment.ts";
import { EXIT } from "../exit-codes.ts";
import type { CommonOptions } from "../options.ts";
import { print, printResults } from "../output.ts";

/** A wrong config must not block the upgrade that fixes it, or an uninstall. */
function inForce(file: string): Pick<Configured, "config" | "services"> {
  try {
    return configured({ config: file });
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const config = loadObjectsOnly(file);
    return { config, services: liveServices(config) };
  }
}

/** Also stops an upgrade to a config that has a mistake. */
function readNext(file: string): Config {
  const config = loadConfig(file);
  requirePrometheus(config, config.targets, file);
  return config;
}

export async function releaseCommand(options: CommonOptions & { ticker: string; next?: string }): Promise<number> {
  const next = options.next ? readNext(options.next) : undefined;
  if (!options.config) return EXIT.done;
  const { services, config } = inForce(options.config);
  const ticker = openTicker(await kubernetes(), options.ticker);
  process.once("SIGTERM", () => void ticker.resume().finally(() => process.exit(EXIT.failed)));
  const { results, isReleased } = await release(
    { ...services, ticker },
    { current: config, next, force: isReleaseForced() },
    Date.now,
  );
  if (results.length > 0) printResults(results, {});
  if (isReleased) return EXIT.done;
  print("A target could not be released, so Forewarm goes on running.");
  print("If its namespace is gone, or to go on anyway, upgrade once with --set release.force=true.");
  print(`For an uninstall: kubectl patch configmap ${options.ticker} -p '{"data":{"forceRelease":"true"}}'`);
  return EXIT.failed;
}
