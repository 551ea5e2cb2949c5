import pMap from "p-map";
import { messageOf } from "../src/errors.ts";
import type { Plan } from "../src/floor/result.ts";
import { lastMonthOf, previousDay, type Yesterday, yesterdayOf } from "../src/journal/yesterday.ts";
import type { DayReport, Reported } from "../src/report/daily.ts";
import type { VllmMetric } from "../src/sources/prometheus/metrics.ts";
import { dayQuantile } from "../src/sources/prometheus/survey.ts";
import { JOURNALS_AT_ONCE, readJournal } from "../src/store/journal-read.ts";
import type { TargetConfig } from "../src/target.ts";
import { eachGroup } from "../src/tick/each-target.ts";
import { observeReadOnly } from "../src/tick/observe.ts";
import { planGroup } from "../src/tick/plan.ts";
import { withoutRawSamples } from "../src/tick/pool-memory.ts";
import { observeGroup } from "../src/tick/pool-observe.ts";
import type { ReadingServices } from "../src/tick/services.ts";
import type { Observation } from "../src/tick/types.ts";

/** These are extras, so one that cannot be read is left out. */
async function readLatency(
  { prometheus }: ReadingServices,
  { history: { error, series } }: Observation,
  endMs: number,
): Promise<Pick<Yesterday, "firstTokenSeconds" | "queueSeconds">> {
  if (!prometheus || error || !series) return {};
  const read = (histogram: VllmMetric): Promise<number | undefined> =>
    dayQuantile(prometheus, series, histogram, 0.95, endMs).catch(() => undefined);
  const [firstTokenSeconds, queueSeconds] = await Promise.all([read("firstTokenSeconds"), read("queueSeconds")]);
  return { firstTokenSeconds, queueSeconds };
}

/** Adds what the journal recorded. The plan is still reported if the journal cannot be read. */
async function withRecords(services: ReadingServices, observation: Observation, plan: Plan): Promise<DayReport> {
  const { store } = services;
  const { target, nowMs, history } = observation;
  if (!store || !target.object) return plan;
  const range = previousDay(nowMs, target.timezone);
  try {
    const wanted = { withTotals: true, range: { fromMs: range.fromMs, toMs: nowMs } };
    const journal = await readJournal({ store, object: target.object }, wanted);
    const recorded = yesterdayOf(target, history.demand, journal, range);
    return {
      ...plan,
      notices: [...plan.notices, ...journal.notices],
      yesterday: recorded && { ...recorded, ...(await readLatency(services, observation, range.toMs)) },
      noRecord: recorded ? undefined : "The journal has no record of this day.",
      lastMonth: lastMonthOf(target, journal, nowMs),
    };
  } catch (error) {
    return { ...plan, noRecord: `The journal cannot be read. ${messageOf(error)}` };
  }
}

/** Yesterday as it was recorded, and the coming day's plan. `fleet` includes the targets that are left out. */
export function report(
  services: ReadingServices,
  configs: readonly TargetConfig[],
  nowMs: number,
  { fleet }: { fleet?: readonly TargetConfig[] | undefined } = {},
): Promise<Reported[]> {
  return eachGroup<DayReport>(configs, fleet, async (group) => {
    const read = await observeGroup(services, group, async (config) =>
      withoutRawSamples(await observeReadOnly(services, config, nowMs)),
    );
    const plans = planGroup(read.observations, read.supply);
    const reports = await pMap(plans, (plan, index) => withRecords(services, read.observations[index]!, plan), {
      concurrency: JOURNALS_AT_ONCE,
    });
    return [...read.failures, ...reports];
  });
}
