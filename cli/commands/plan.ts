import { plan } from "../../jobs/plan.ts";
import { UsageError } from "../../src/errors.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { TROUBLE_LIMIT_MS } from "../../src/floor/forecast-claim.ts";
import { planText } from "../../src/report/plan-text.ts";
import { sampleTime } from "../../src/series.ts";
import { isoTime } from "../../src/time.ts";
import { readTimeFlag } from "../flags.ts";
import { refuseOverwrite, type SourceOptions } from "../options.ts";
import { colors, print } from "../output.ts";
import { printPlans } from "../print-plans.ts";
import { openSource } from "../source.ts";

const AFTER_LAST_SAMPLE =
  "--at is after the last sample, so this plan assumes that no more samples arrive.\n" +
  "Warnings about history, capacity or pods may come only from that. Schedules and minReplicas of events are shown correctly.\n";

export async function planCommand(options: SourceOptions & { at?: string }): Promise<number> {
  refuseOverwrite(options, options.html);
  const { services, targets, fleet, nowMs, fileSeries } = await openSource(options);
  const atMs = readTimeFlag("--at", options.at, targets[0]?.timezone ?? "UTC") ?? nowMs;
  if (fileSeries && (atMs < sampleTime(fileSeries, 0) || atMs >= nowMs + TROUBLE_LIMIT_MS)) {
    throw new UsageError(
      `--at: the history runs from ${isoTime(sampleTime(fileSeries, 0))} to ${isoTime(nowMs)}. Pick a time in it, or in the day after.`,
    );
  }
  const plans = await plan(services, targets, atMs, { fleet });
  if (options.html) writeTextFile(options.html, (await import("../../src/report/html/day-page.ts")).dayPage(plans));
  const usesHistory = fileSeries !== undefined || targets.some(({ demand }) => demand);
  if (atMs > nowMs && usesHistory && !options.json) print(colors.yellow(AFTER_LAST_SAMPLE));
  const withTimelines = plans.map((each) => ("timeline" in each ? each : { ...each, timeline: [] }));
  return printPlans(withTimelines, options, planText);
}
