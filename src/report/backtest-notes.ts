import { isCoarse, lowerBoundWarning } from "../backtest/evidence.ts";
import type { PoolBacktest } from "../backtest/pool/backtest.ts";
import type { Backtest } from "../backtest/result.ts";
import { LATE_AFTER_MS } from "../backtest/simulation/simulate.ts";
import { HIGHER_THRESHOLD_WARNING } from "../backtest/verdict.ts";
import { SECOND_MS } from "../time.ts";
import { counted, dateAndTime, figure, rate, span, wholePercent } from "../wording.ts";
import { warmPoolNote } from "./cost.ts";

// The sentences that say what was simulated, and how to read the tables.

const LATE_NOTE = `A request is late if it waits in a queue for more than ${LATE_AFTER_MS / SECOND_MS} seconds.`;
const WEIGHT_NOTE = "In a total, a request counts by the GPU time that it needs, times its target's priority.";
const QUEUE_NOTE = "When nothing waits, such an HPA scales down to the floor, and is then overloaded again.";
const RAISE_LAST = "Where the advice sets a floor, start Forewarm first, and raise the threshold afterwards.";
const HOW_TO_DESCRIBE = "If yours differs, set --hpa-target or --hpa-kind.";

function replayed({ range, target: { timezone } }: Backtest): string {
  return `Replayed ${dateAndTime(range.fromMs, timezone)} to ${dateAndTime(range.toMs, timezone)} (${timezone}).`;
}

function scalesOnlyOnQueue({ hpa }: Backtest): boolean {
  return hpa.onQueue && hpa.threshold === undefined;
}

function hpaNotes(backtest: Backtest): string[] {
  const { hpa, isAssumed, problems, ignored, cronReplicas } = backtest;
  const signals = [
    ...(hpa.threshold === undefined ? [] : [`at ${wholePercent(hpa.threshold)} of a replica's capacity`]),
    ...(hpa.onQueue ? ["on waiting requests"] : []),
  ];
  const subject = isAssumed
    ? "The HPA is assumed to scale"
    : `The ${problems.length > 0 ? "stand-in" : "simulated"} HPA scales`;
  const scaling = `${subject} ${signals.join(" and ")}, with a scale-down window of ${span(hpa.scaleDownWindowMs)}.`;
  return [
    signals.length > 0 ? scaling : "The autoscaler has no working metric of load, so it does not follow demand.",
    ...(isAssumed ? [HOW_TO_DESCRIBE] : []),
    ...(scalesOnlyOnQueue(backtest) ? [QUEUE_NOTE] : []),
    ...ignored.map((reason) => `Not a metric of load: ${reason}.`),
    ...(cronReplicas ? ["The cron triggers are replayed only for the HPA alone."] : []),
  ];
}

/** What was replayed for one target, and on which assumptions. */
export function conditions(backtest: Backtest): string[] {
  const { capacityRps, coldStartMs, maxFloor, pool, gpusPerReplica = 1 } = backtest.target;
  return [
    ...Object.values(backtest.origins).filter((origin) => origin !== undefined),
    replayed(backtest),
    `A replica has ${counted(gpusPerReplica, "GPU")}, serves ${rate(capacityRps)} and starts in ${span(coldStartMs)}.`,
    ...hpaNotes(backtest),
    ...(maxFloor === undefined ? [] : [`maxFloor limits Forewarm's forecast to ${maxFloor}, but no other policy.`]),
    ...(pool ? [`It was simulated in the pool ${pool.name}, and the advice is the one for that pool.`] : []),
    ...warmPoolNote([backtest.target]),
  ];
}

export function policyNotes({ target: { coverage } }: Backtest): string[] {
  return [
    LATE_NOTE,
    `Waste is the GPU time beyond demand, as a share of demand, plus ${figure(1 / (1 - coverage))} times the late share.`,
  ];
}

export function poolConditions({ supply: { takenGpus }, members }: PoolBacktest): string[] {
  const taken = `Other workloads, and targets that are not replayed, hold ${counted(takenGpus, "GPU")} now. That is assumed for the whole replay.`;
  return [replayed(members[0]!), ...(takenGpus > 0 ? [taken] : [])];
}

export function fleetNotes(backtests: readonly Backtest[]): string[] {
  const about = (chosen: readonly Backtest[], note: (names: string) => string): string[] => {
    const names = chosen.length === backtests.length ? "these targets" : chosen.map(({ name }) => name).join(", ");
    return chosen.length > 0 ? [note(names)] : [];
  };
  const assumed = backtests.filter(({ isAssumed }) => isAssumed);
  // A pool's own advice has these warnings for its members.
  const unpooled = backtests.filter(({ target }) => !target.pool);
  const isRaised = unpooled.some(({ advised, hpa }) => advised.simulated.hpa.threshold! > hpa.threshold!);
  return [
    "Each pair of figures is today's set-up, and then the advice.",
    LATE_NOTE,
    WEIGHT_NOTE,
    ...(isRaised ? [RAISE_LAST, HIGHER_THRESHOLD_WARNING] : []),
    ...lowerBoundWarning(unpooled),
    ...warmPoolNote(backtests.map(({ target }) => target)),
    ...about(
      backtests.filter((backtest) => !backtest.isAssumed && scalesOnlyOnQueue(backtest)),
      (names) => `The simulated HPA of ${names} scales only on waiting requests. ${QUEUE_NOTE}`,
    ),
    ...about(assumed, (names) => `No autoscaler was read for ${names}. ${hpaNotes(assumed[0]!).join(" ")}`),
    ...about(
      backtests.filter(isCoarse),
      (names) => `The history of ${names} is coarse, which hides short bursts. More requests would be late than shown.`,
    ),
  ];
}
