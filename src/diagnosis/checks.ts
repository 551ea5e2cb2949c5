import type { Scaling } from "../floor/autoscaler.ts";
import { firstCap, type Plan } from "../floor/result.ts";
import { calendarWindows } from "../floor/schedules.ts";
import type { Series } from "../series.ts";
import type { Target } from "../target.ts";
import { DAY_MS } from "../time.ts";
import { counted, dateAndTime, dayAndTime, span } from "../wording.ts";
import { type Finding, fromNotice } from "./finding.ts";

const WINDOWS_SHOWN = 3;

export function checkHistory({ rates, stepMs }: Series): Finding {
  const knownMs = rates.filter((rate) => !Number.isNaN(rate)).length * stepMs;
  const amount = `There is history for ${span(knownMs)}`;
  if (knownMs >= 7 * DAY_MS) return { code: "history", level: "ok", message: `${amount}.` };
  const message = `${amount}, and learning a weekly pattern needs 7 days. Keep observe: true until then.`;
  return { code: "short-history", level: "warning", message };
}

export function checkScaling({ metrics }: Scaling, metricFailure: string | undefined): Finding {
  if (metricFailure !== undefined) {
    const message = `The HPA cannot read its metric, so it scales neither above the floor nor down from it (${metricFailure}). Fix the metrics adapter.`;
    return { code: "hpa-metric-unreadable", level: "failure", message };
  }
  if (metrics.length === 0) {
    const message =
      "The autoscaler has no load metric, so nothing adds replicas when demand passes the forecast. Add a trigger on waiting requests.";
    return { code: "hpa-no-load-metric", level: "warning", message };
  }
  if (metrics.every(({ name }) => name === "cpu" || name === "memory")) {
    const message =
      "The autoscaler looks at CPU or memory alone, which say nothing of a GPU's load. Scale on requests a second and on waiting requests.";
    return { code: "hpa-on-cpu", level: "warning", message };
  }
  return { code: "hpa-metric", level: "ok", message: "The autoscaler has a load metric for what the forecast misses." };
}

export function checkGracePeriod(graceSeconds: number, longRequestSeconds: number): Finding {
  const facts = `Pods get ${graceSeconds} s to stop, and 1 request in 100 takes ${Math.round(longRequestSeconds)} s or more`;
  if (graceSeconds >= longRequestSeconds) return { code: "grace-period", level: "ok", message: `${facts}.` };
  const message = `${facts}, so scaling down interrupts responses. Raise terminationGracePeriodSeconds, and drain in a preStop hook.`;
  return { code: "short-grace-period", level: "warning", message };
}

export function checkPeak({ timeline, target }: Plan): Finding {
  const cap = firstCap(timeline, target);
  if (cap) return fromNotice(cap);
  const highest = Math.max(...timeline.map(({ floor }) => floor));
  return { code: "peak", level: "ok", message: `The coming day's highest floor is ${highest}, within every cap.` };
}

export function nextWindows(target: Target, nowMs: number): Finding[] {
  return calendarWindows(target, { fromMs: nowMs, toMs: nowMs + 14 * DAY_MS })
    .slice(0, WINDOWS_SHOWN)
    .map(({ kind, name, minReplicas, fromMs, toMs, timezone }) => ({
      code: "next-window",
      level: "ok",
      message: `The ${kind} "${name}" has ${counted(minReplicas, "replica")} ready from ${dateAndTime(fromMs, timezone)} to ${dayAndTime(toMs, timezone)} (${timezone}).`,
    }));
}
