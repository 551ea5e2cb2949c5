import { release } from "../../jobs/release.ts";
import { loadObjects } from "../../src/config/load.ts";
import { UsageError } from "../../src/errors.ts";
import { openTicker } from "../../src/kubernetes/ticker.ts";
import { kubernetes } from "../adapters.ts";
import { type Configured, configured, unconfigured } from "../configured.ts";
import { isReleaseForced } from "../environment.ts";
import { EXIT } from "../exit-codes.ts";
import type { CommonOptions } from "../options.ts";
import { print, printResults } from "../output.ts";

/** A faulty config must not stand in the way of the upgrade that fixes it, or of an uninstall. */
function inForce(config: string): Omit<Configured, "config"> {
  try {
    return configured({ config });
  } catch (error) {
    if (error instanceof UsageError) return unconfigured(loadObjects(config));
    throw error;
  }
}

export async function releaseCommand(options: CommonOptions & { ticker: string; next?: string }): Promise<number> {
  // Reading the next config here also stops an upgrade to one that no run could read.
  const next = options.next ? configured({ config: options.next }).targets : [];
  if (!options.config) return EXIT.done;
  const { services, targets } = inForce(options.config);
  const ticker = openTicker(await kubernetes(), options.ticker);
  process.once("SIGTERM", () => void ticker.resume().finally(() => process.exit(EXIT.failed)));
  const { results, isReleased } = await release(
    { ...services, ticker },
    { current: targets, next, force: isReleaseForced() },
    Date.now,
  );
  if (results.length > 0) printResults(results, {});
  if (isReleased) return EXIT.done;
  print("A target could not be released, so Forewarm goes on running.");
  print("If its namespace is gone, or to go on anyway, upgrade once with --set release.force=true.");
  print(`For an uninstall: kubectl patch configmap ${options.ticker} -p '{"data":{"forceRelease":"true"}}'`);
  return EXIT.failed;
}
