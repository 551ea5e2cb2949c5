import type { TargetResult } from "../src/floor/result.ts";
import { type Explanation, explainFloor } from "../src/journal/why.ts";
import { journalOf } from "../src/store/journal-parts.ts";
import { readJournal } from "../src/store/journal-read.ts";
import type { TargetConfig } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import type { Services } from "../src/tick/services.ts";
import { DAY_MS } from "../src/time.ts";

/** Explains each target's floor at a time, from the journal alone. */
export function why(
  { store }: Services,
  configs: readonly TargetConfig[],
  atMs: number,
): Promise<(Explanation | TargetResult)[]> {
  const range = { fromMs: atMs - DAY_MS, toMs: atMs + DAY_MS };
  return eachTarget(configs, async (config): Promise<Explanation> => {
    const { entries, notices } = await readJournal(journalOf(store, config), { withTotals: false, range });
    return { ...explainFloor(config, entries, atMs), status: "ok", notices };
  });
}
