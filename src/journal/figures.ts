import { sum } from "d3-array";
import type { TargetConfig } from "../target.ts";
import { addSums } from "./totals.ts";
import type { DayTotals, Sums } from "./types.ts";

/** What the journal shows for some days of some targets. A figure is null where nothing was recorded for it. */
export interface Figures {
  recordedHours: number;
  /** The part of that time in which demand and capacity were known. */
  measuredHours: number;
  gpuHours: number | null;
  /** Of the targets that have a price. */
  cost: number | null;
  /** The GPU-hours that `cost` leaves out. */
  unpricedGpuHours: number;
  /** The time in which demand was above the capacity of the ready replicas, and its share of the measured time. */
  minutesShort: number | null;
  shortShare: number | null;
  /** The share of requests that arrived in that time. */
  lateShare: number | null;
  /** Against the same traffic under the earlier set-up. A negative saving is an extra cost. */
  simulated: {
    comparedHours: number;
    earlierGpuHours: number;
    earlierShortShare: number;
    earlierLateShare: number;
    savedGpuHours: number;
    savedCost: number | null;
    /** For some of that time, a standard HPA was simulated, because the earlier autoscaler could not be modelled. */
    usesStandIn: boolean;
  } | null;
}

export interface PricedDay extends Sums {
  gpuHourPrice: number | undefined;
}

/** A day keeps the price that was set then. Today's price is used if there was none, or if the currency has changed. */
export function priced({ price, ...sums }: DayTotals, { gpuHourPrice, currency }: TargetConfig): PricedDay {
  return { ...sums, gpuHourPrice: price?.currency === currency ? price.amount : gpuHourPrice };
}

/** Null if none of the days has a price. */
function costOf(days: readonly PricedDay[], gpuHours: (day: Sums) => number): number | null {
  const withPrice = days.filter(({ gpuHourPrice }) => gpuHourPrice !== undefined);
  return withPrice.length > 0 ? sum(withPrice, (day) => gpuHours(day) * day.gpuHourPrice!) : null;
}

export function figuresOf(days: readonly PricedDay[]): Figures {
  const total = addSums(days);
  const compared = days.filter(({ comparedMinutes }) => comparedMinutes > 0);
  const saved = ({ earlierGpuHours, comparedGpuHours }: Sums): number => earlierGpuHours - comparedGpuHours;
  const isMeasured = total.measuredMinutes > 0;
  return {
    recordedHours: total.minutes / 60,
    measuredHours: total.measuredMinutes / 60,
    gpuHours: total.minutes > 0 ? total.gpuHours : null,
    cost: costOf(days, (day) => day.gpuHours),
    unpricedGpuHours: sum(days, ({ gpuHourPrice, gpuHours }) => (gpuHourPrice === undefined ? gpuHours : 0)),
    minutesShort: isMeasured ? total.shortMinutes : null,
    shortShare: isMeasured ? total.shortMinutes / total.measuredMinutes : null,
    lateShare: isMeasured ? total.lateRequests / total.requests || 0 : null,
    simulated:
      total.comparedMinutes === 0
        ? null
        : {
            comparedHours: total.comparedMinutes / 60,
            earlierGpuHours: total.earlierGpuHours,
            earlierShortShare: total.earlierShortMinutes / total.comparedMinutes,
            earlierLateShare: total.earlierLateRequests / total.comparedRequests || 0,
            savedGpuHours: saved(total),
            savedCost: costOf(compared, saved),
            usesStandIn: total.standInMinutes > 0,
          },
  };
}
