import type { KnownBlock } from "@slack/types";
import { max, range } from "d3-array";
import { localTime } from "../../wording.ts";
import {
  byImportance,
  type DayReport,
  groupedActions,
  headline,
  isPlanned,
  floorCost,
  type Reported,
  totals,
} from "../daily.ts";
import { comingDay, pastDay } from "../day-sentences.ts";
import { dayChart, timeAxis } from "../plan-text.ts";
import { clipped, footnote, header, notificationText, paragraph, type SlackMessage } from "./blocks.ts";

const ACTIONS_SHOWN = 8;
const TARGETS_SHOWN = 5;
// Slack allows two charts in a message, and 20 points in a series.
const CHARTS_SHOWN = 2;
const CHART_POINTS = 12;

function chartBlock({ name, timeline, target }: DayReport): KnownBlock {
  const size = timeline.length / CHART_POINTS;
  const parts = range(CHART_POINTS).map((part) => timeline.slice(part * size, (part + 1) * size));
  const categories = parts.map(([first]) => localTime(first!.timeMs, target.timezone).toFormat("HH:mm"));
  const seriesOf = (label: string, value: (tick: DayReport["timeline"][number]) => number) => ({
    name: label,
    data: parts.map((ticks, part) => ({ label: categories[part]!, value: Number(max(ticks, value)!.toFixed(1)) })),
  });
  const { capacityRps } = target;
  const demand = capacityRps ? [seriesOf("Expected demand", ({ expectedRps = 0 }) => expectedRps / capacityRps)] : [];
  return {
    type: "data_visualization",
    title: clipped(`Next 24 hours: ${name}`, 50),
    chart: {
      type: "line",
      series: [seriesOf("Floor", ({ floor }) => floor), ...demand],
      axis_config: { categories, x_label: "2 hours from", y_label: "Most replicas" },
    },
  };
}

function textChart({ timeline, target }: DayReport): string {
  const floors = timeline.map(({ floor }) => floor);
  return `${dayChart(floors, Math.max(...floors))}\n${timeAxis(timeline[0]!.timeMs, target.timezone)}`;
}

function targetBlocks(report: DayReport, withChart: boolean): KnownBlock[] {
  const yesterday = pastDay(report);
  return [
    { type: "divider" },
    paragraph(
      `${report.name} (${report.target.timezone})`,
      comingDay(report),
      withChart ? undefined : textChart(report),
    ),
    ...(withChart ? [chartBlock(report)] : []),
    ...(yesterday.length > 0 ? [footnote(`Yesterday: ${yesterday.join(" ")}`)] : []),
  ];
}

/** A summary, what needs action, then the targets that matter most. Without `withCharts`, charts are drawn in text. */
export function reportMessage(reports: readonly Reported[], withCharts: boolean): SlackMessage {
  const actions = groupedActions(reports);
  const shown = byImportance(reports).filter(isPlanned).slice(0, TARGETS_SHOWN);
  const unlisted = actions.slice(ACTIONS_SHOWN).map(({ names }) => names);
  const hidden = reports.filter(isPlanned).length - shown.length;
  return {
    text: notificationText(`Forewarm: ${headline(reports)}. ${floorCost(reports)}`),
    blocks: [
      header(`Forewarm: ${headline(reports)}`),
      ...actions.slice(0, ACTIONS_SHOWN).map(({ names, message }) => paragraph(`⚠️ ${names}`, [clipped(message, 600)])),
      ...(unlisted.length > 0 ? [footnote(`More need action: ${[...new Set(unlisted)].join(", ")}`)] : []),
      paragraph(reports.length === 1 ? "Summary" : "All targets", totals(reports)),
      ...shown.flatMap((report, index) => targetBlocks(report, withCharts && index < CHARTS_SHOWN)),
      ...(hidden > 0 ? [footnote(`${hidden} more are not shown. "forewarm report --html FILE" has them all.`)] : []),
    ],
  };
}
