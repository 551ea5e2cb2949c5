import { release } from "../../jobs/release.ts";
import { openTicker } from "../../src/kubernetes/ticker.ts";
import { kubernetes } from "../adapters.ts";
import { configured } from "../configured.ts";
import { isReleaseForced } from "../environment.ts";
import { EXIT } from "../exit-codes.ts";
import type { CommonOptions } from "../options.ts";
import { print, printResults } from "../output.ts";

export async function releaseCommand(options: CommonOptions & { ticker: string; next?: string }): Promise<number> {
  // Reading the next config here also stops an upgrade to one that no run could read.
  const next = options.next ? configured({ config: options.next }).targets : [];
  if (!options.config) return EXIT.done;
  const { services, targets } = configured(options);
  const ticker = openTicker(await kubernetes(), options.ticker);
  const results = await release(
    { ...services, ticker },
    { current: targets, next, force: isReleaseForced() },
    Date.now,
  );
  const exitCode = results.length > 0 ? printResults(results, {}) : EXIT.done;
  if (exitCode !== EXIT.done)
    print(
      `A floor is still raised, so Forewarm goes on running. To cut it anyway, upgrade with release.force=true or, before you uninstall again: kubectl patch configmap ${options.ticker} -p '{"data":{"forceRelease":"true"}}'`,
    );
  return exitCode;
}
