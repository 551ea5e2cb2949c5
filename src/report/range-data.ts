import Papa from "papaparse";
import { figuresOf } from "../journal/figures.ts";
import { figuresOfTargets, groupFigures, type RangeReport } from "../journal/range.ts";
import { isoTime } from "../time.ts";
import { currencyOf } from "./range.ts";

const CSV_COLUMNS = [
  "date",
  "target",
  "namespace",
  "pool",
  "recorded_hours",
  "gpu_hours",
  "cost",
  "currency",
  "minutes_short",
  "short_share",
  "late_share",
  "compared_hours",
  "simulated_earlier_gpu_hours",
  "simulated_earlier_short_share",
  "simulated_earlier_late_share",
  "simulated_saved_gpu_hours",
  "simulated_saved_cost",
];
/** A spreadsheet reads a cell that starts like this as a formula, a number, a date or a truth value. */
const NOT_READ_AS_TEXT = /^(?!\d{4}-\d\d-\d\d$)([=+\-@\t\r]|[\d.]+([e:/-][\d.:/-]*)?$|true$|false$)/i;

export function rangeJson(report: RangeReport): object {
  const { from, to, dates, targets, failures } = report;
  const done = targets.map((target) => {
    const { name, status, notices, config, earlier, days } = target;
    return {
      name,
      status,
      namespace: config.object?.namespace,
      pool: config.pool?.name,
      ...figuresOfTargets([target]),
      earlier: earlier && { ...earlier, seenMs: undefined, seen: isoTime(earlier.seenMs) },
      days: days.map((day, index) => ({ date: dates[index], ...figuresOf(day ? [day] : []) })),
      notices,
    };
  });
  const totals = { ...groupFigures(targets), total: figuresOfTargets(targets) };
  return { from, to, currency: currencyOf(report), ...totals, targets: [...done, ...failures] };
}

/** A row for each target and day, so that a spreadsheet can add them up in any way. */
export function rangeCsv({ dates, targets }: RangeReport): string {
  const data = targets.flatMap(({ name, config, days }) =>
    days.map((day, index) => {
      const { recordedHours, gpuHours, cost, minutesShort, shortShare, lateShare, simulated } = figuresOf(
        day ? [day] : [],
      );
      const { comparedHours, earlierGpuHours, earlierShortShare, earlierLateShare, savedGpuHours, savedCost } =
        simulated ?? {};
      return [
        [dates[index], name, config.object?.namespace, config.pool?.name],
        [recordedHours, gpuHours, cost, config.currency, minutesShort, shortShare, lateShare],
        [comparedHours, earlierGpuHours, earlierShortShare, earlierLateShare, savedGpuHours, savedCost],
      ]
        .flat()
        .map((value) => (typeof value === "number" ? Number(value.toFixed(4)) : value));
    }),
  );
  return `${Papa.unparse({ fields: CSV_COLUMNS, data }, { escapeFormulae: NOT_READ_AS_TEXT })}\r\n`;
}
