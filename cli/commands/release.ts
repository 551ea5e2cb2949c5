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
  process.once("SIGTERM", () => void ticker.resume().finally(() => process.exit(EXIT.failed)));
  const { results, isReleased } = await release(
    { ...services, ticker },
    { current: targets, next, force: isReleaseForced() },
    Date.now,
  );
  if (results.length > 0) printResults(results, {});
  if (isReleased) return EXIT.done;
  print(
    "A target could not be released, so Forewarm goes on running. To go on anyway, upgrade with release.force=true.",
  );
  print(`For an uninstall: kubectl patch configmap ${options.ticker} -p '{"data":{"forceRelease":"true"}}'`);
  return EXIT.failed;
}
