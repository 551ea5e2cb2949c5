import { type DateRange, datesIn, type RangeReport, targetRange, timeRangeOf } from "../src/journal/range.ts";
import { journalOf } from "../src/store/journal-parts.ts";
import { readJournal } from "../src/store/journal-read.ts";
import type { TargetConfig } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import type { Services } from "../src/tick/services.ts";
import { DAY_MS } from "../src/time.ts";

export interface RangeRequest extends DateRange {
  /** The zone of the charts' time axis. */
  timezone: string;
  withCharts: boolean;
}

const TICKS_KEPT_MS = 35 * DAY_MS;
/** Reading more ticks than this takes seconds, so larger charts are drawn from daily totals. */
const MAX_TICKS_DRAWN = 400_000;

/** What the journal recorded for a range of dates. It reads nothing else. */
export async function reportRange(
  { store }: Services,
  configs: readonly TargetConfig[],
  { from, to, timezone, withCharts }: RangeRequest,
  nowMs: number,
): Promise<RangeReport> {
  const [dates, shown] = [datesIn({ from, to }), timeRangeOf({ from, to }, timezone)];
  const intervalMs = configs[0]?.intervalMs ?? DAY_MS;
  const tickCount = (configs.length * (shown.toMs - shown.fromMs)) / intervalMs;
  const withTicks = withCharts && shown.fromMs >= nowMs - TICKS_KEPT_MS && tickCount <= MAX_TICKS_DRAWN;
  const range = withTicks ? { ...shown, toMs: shown.toMs + intervalMs } : undefined;
  const results = await eachTarget(configs, async (config) => {
    const journal = await readJournal(journalOf(store, config), { withTotals: true, range });
    return targetRange(config, journal, dates, { shown, withTicks });
  });
  return {
    from,
    to,
    dates,
    targets: results.filter((result) => "days" in result),
    failures: results.filter((result) => "floor" in result),
  };
}
