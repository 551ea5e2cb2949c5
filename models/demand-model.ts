import { createCentre } from "./centre.ts";
import { type Calendar, FAR_DEVIATIONS, type StepRange, upperOf, WEEK_DAYS } from "./contract.ts";
import type { Distribution } from "./distribution.ts";
import { HitRate } from "./hit-rate.ts";
import { CLEARLY_ABOVE, PastDays, type Season } from "./past-days.ts";
import { busiestStep, type Origin, type StepEstimate } from "./path.ts";
import { Residuals } from "./residuals.ts";
import { datedRise, localRises, type Question, regularRise } from "./scenarios.ts";
import { createSpread } from "./spread.ts";
import { Ewma, highest, mean, distanceOf } from "./statistics.ts";

/** Nothing is predicted above both this many times the highest demand seen, and that many times the newest. */
const RECORD_RATIO = 1.05;
const SURGE_RATIO = 1.25;
/** The weekly scenario starts as if it had come true for this long, and failed for as long. */
const WEEKLY_PRIOR_HOURS = 0.75;
/** Quiet spells, clock changes, turns of the month and events are too rare to learn their probability from. */
const DOUBT_PROBABILITY = 0.2;

/** What the newest value is taken for: the present, a value that has gone stale, or the last before traffic stopped. */
export type Recency = "fresh" | "stale" | "stopped";

export interface Prediction {
  expectedRps: number;
  /** One sample of the step that needs the most, and the highest sample of the whole range. */
  sample: Distribution;
  peak: Distribution;
}

/** Steps come in order, and unknown ones are left out. */
export interface DemandModel {
  seasonAt: (step: number) => Season;
  /** Adds a step's samples to the past days. The record demand is taken only from recent ones. */
  remember(step: number, rates: number[], isRecent: boolean): void;
  /** Scores the forecast that was made for this step, and makes the next one. Returns whether ARIMA took part. */
  train(step: number, rates: number[]): boolean;
  /** Predicts later ranges, with all demand raised by `factor`. It needs one trained step, and holds until the next. */
  predictor(recency: Recency, factor: number): (range: StepRange) => Prediction;
}

/** The whole model. It is trained to predict `horizon` steps ahead. */
export function createDemandModel(calendar: Calendar, horizon: number): DemandModel {
  const week = WEEK_DAYS * calendar.slotsPerDay;
  const pastDays = new PastDays(calendar);
  const seasonAt = pastDays.reader(horizon);
  const [predictCentre, predictSpread] = [createCentre(calendar), createSpread(calendar)];
  const [sampleResiduals, peakResiduals] = [new Residuals(week), new Residuals(week)];
  const weeklyHits = new HitRate(week, WEEKLY_PRIOR_HOURS * calendar.stepsPerHour);
  const recentHits = new HitRate(week, 0);
  const [usualSpread, daySpread] = [new Ewma(calendar.slotsPerDay), new Ewma(week / 2)];
  /** Forecasts that wait for their outcome, each with the highest sample since it was made. */
  let pending: { due: number; peak: number; score(value: number, samples: number[], peak: number): void }[] = [];
  let latest: { origin: Origin; headroom: number };
  let recordRps = 0;

  function remember(step: number, rates: number[], isRecent: boolean): void {
    pastDays.learn(step, Math.sqrt(mean(rates)));
    if (isRecent) recordRps = Math.max(recordRps, highest(rates));
  }

  function train(step: number, rates: number[]): boolean {
    const samples = rates.map(Math.sqrt);
    const newest = { step, samples, value: Math.sqrt(mean(rates)), scale: Math.sqrt(calendar.trafficAt(step)) };
    for (const forecast of pending) {
      forecast.peak = Math.max(forecast.peak, highest(samples));
      if (forecast.due === step) forecast.score(newest.value, samples, forecast.peak);
    }
    pending = pending.filter(({ due }) => due > step);
    const [now, then] = [seasonAt(step), seasonAt(step + horizon)];
    const point = predictCentre(newest, now, then);
    const margin = predictSpread(newest, now, then, point.centre);
    usualSpread.add(Math.min(margin.spread, 2 * (daySpread.value || Infinity)));
    const limit = FAR_DEVIATIONS * Math.max(daySpread.value, usualSpread.value);
    daySpread.add(Math.min(distanceOf(samples, newest.scale * now.usual), limit));
    const estimate = { centre: point.centre, spread: margin.spread };
    const spreads = { usualSpread: usualSpread.value, daySpread: daySpread.value };
    const origin = { calendar, seasonAt, newest, isStale: false, horizon, estimate, ...spreads };
    latest = { origin, headroom: margin.headroom };

    const range = { from: step + 1, to: step + horizon };
    const busiest = busiestStep(origin, range);
    const { weekly, recent } = localRises(ask(origin, range, step, newest.value, busiest.centre));
    const score = (value: number, outcomes: number[], peak: number): void => {
      const covered = upperOf(busiest);
      point.learn(value, margin.spread);
      // Rises that fail to come in a quiet spell say nothing about other times.
      if (!then.kind.mayBeTooQuiet) weeklyHits.learn(weekly, covered, value);
      recentHits.learn(recent, covered, value);
      // A rise that the weekly scenario foresaw is covered by it, and must not widen the margin as well.
      if (value > covered && CLEARLY_ABOVE * weekly > value && weekly > covered) return;
      margin.learn(outcomes);
      sampleResiduals.add(outcomes, estimate, margin.headroom);
      peakResiduals.add([peak], busiest, margin.headroom);
    };
    pending.push({ due: range.to, peak: 0, score });
    return point.hasArima;
  }

  function ask(origin: Origin, { from, to }: StepRange, now: number, value: number, centre: number): Question {
    let scale = 0;
    for (let step = from; step <= to; step++) scale = Math.max(scale, Math.sqrt(calendar.trafficAt(step)));
    const [history, { kind }] = [pastDays.values, origin.seasonAt(to)];
    // The first week's errors are surprises more than noise.
    const noise = Number.isNaN(kind.levels[kind.weekday]) ? 0 : Math.min(origin.usualSpread, origin.estimate.spread);
    return { calendar, history, from, to, kind, scale, now, value, centre, noise };
  }

  /** The regression's estimate and the scenarios that lie above it, with their probabilities. */
  function mixtureOf(question: Question, estimate: StepEstimate, isStopped: boolean) {
    const covered = upperOf(estimate);
    const { weekly, recent } = isStopped ? { weekly: regularRise(question), recent: 0 } : localRises(question);
    const inDoubt = isStopped || question.kind.mayBeTooQuiet;
    const doubtful = Math.max(datedRise(question, horizon), inDoubt ? weekly : 0);
    const scenarios = [
      { centre: doubtful, weight: doubtful > estimate.centre ? DOUBT_PROBABILITY : 0 },
      { centre: weekly, weight: inDoubt ? 0 : weeklyHits.probability(weekly, covered) },
      { centre: recent, weight: recentHits.probability(recent, Math.max(covered, weekly)) },
    ].filter(({ weight }) => weight > 0);
    const total = scenarios.reduce((sum, { weight }) => sum + weight, 0);
    const all = [{ centre: estimate.centre, weight: Math.max(0, 1 - total) }, ...scenarios];
    return all.map(({ centre, weight }) => ({ centre, weight: weight / Math.max(1, total) }));
  }

  function predictor(recency: Recency, factor: number): (range: StepRange) => Prediction {
    const { step: now, value, samples } = latest.origin.newest;
    // What training reads must not depend on which ranges were asked about, so other steps get a reader of their own.
    const readLater = pastDays.reader(horizon);
    const read = (step: number): Season => (recency === "fresh" && step <= now + horizon ? seasonAt : readLater)(step);
    const origin = { ...latest.origin, seasonAt: read, isStale: recency === "stale" };
    const [forSample, forPeak] = [sampleResiduals, peakResiduals].map((each) => each.probabilities(latest.headroom));
    const root = Math.sqrt(factor);
    return (range) => {
      const stopped = recency === "stopped";
      const estimate = stopped ? { centre: 0, spread: 0, wideSpread: 0 } : busiestStep(origin, range);
      const question = ask(origin, range, stopped ? range.from - 1 : now, stopped ? 0 : value, estimate.centre);
      const mixture = mixtureOf(question, estimate, stopped);
      const announced = question.scale > 1 ? CLEARLY_ABOVE * highest(mixture.map(({ centre }) => centre)) : 0;
      const maxRps = factor * Math.max(RECORD_RATIO * recordRps, SURGE_RATIO * highest(samples) ** 2, announced ** 2);
      const around = (spread: number, residuals: number[]): Distribution => {
        const components = mixture.map(({ centre, weight }) => ({
          centre: root * centre,
          spread: root * spread,
          weight,
        }));
        return { components, residuals, maxRps };
      };
      const likeliest = mixture.reduce((best, other) => (other.weight > best.weight ? other : best));
      const expectedRps = Math.min(maxRps, likeliest.centre ** 2);
      return { expectedRps, sample: around(estimate.spread, forSample!), peak: around(estimate.wideSpread, forPeak!) };
    };
  }

  return { seasonAt, remember, train, predictor };
}
