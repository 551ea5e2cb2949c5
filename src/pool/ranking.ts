import type { Request } from "./request.ts";

/** The order of claims after people's values. A claim of a lower rank always comes first. */
export const RANK = { servingLoad: 0, newLoad: 1, forecast: 2, pending: 3, spare: 4, blindMargin: 5 } as const;

/** A member's claim to its replica number `replicas`. Within a rank, the higher value comes first. */
export interface Step {
  replicas: number;
  rank: (typeof RANK)[keyof typeof RANK];
  value: number;
}

/** How much the lateness that a replica prevents counts, beside the lateness that each replica would be left with. */
const PREVENTED_WEIGHT = 0.25;
/** The chance of a surge beyond the forecast that reaches the plausible peak. One twice as high is 8 times rarer. */
const SURGE_CHANCE = 0.001;
/** A running replica is moved only for a gain of at least this, so that GPUs do not wander for nothing. */
const SMALLEST_GAIN = 0.0004;
/** Where expected demand competes, a running replica has only this advantage, so that a priority of 2 decides. */
const CONTESTED_KEEP_FACTOR = 1.4;

/**
 * What a replica is worth, per GPU. Lateness is measured in GPU time, so a replica's size cancels out. The term for
 * the lateness that is left keeps an overloaded member from being abandoned because one more replica would not save it.
 */
function valueOf(request: Request, replicas: number, lateWithout: number, lateWith: number): number {
  const { plausiblePeak, held, expected, priority } = request;
  const keepFactor = replicas > expected ? request.keepFactor : Math.min(request.keepFactor, CONTESTED_KEEP_FACTOR);
  const surge = SURGE_CHANCE * Math.min(1, plausiblePeak / (replicas - 0.5)) ** 3;
  const gain = PREVENTED_WEIGHT * (lateWithout - lateWith) + lateWithout / replicas + surge;
  return priority * (replicas <= held && gain > 0 ? keepFactor * gain + SMALLEST_GAIN : gain);
}

/** Replicas `from` to `to`. Those that are only useful together share their value (isotonic regression). */
function* byValue(request: Request, rank: Step["rank"], from: number, to: number): Generator<Step> {
  const blocks: { sum: number; count: number }[] = [];
  let replicas = from;
  for (let late = from <= to ? request.lateWith(from - 1) : 0; late > 0 && replicas <= to; replicas++) {
    const block = { sum: valueOf(request, replicas, late, (late = request.lateWith(replicas))), count: 1 };
    for (let last = blocks.at(-1); last && last.sum / last.count < block.sum / block.count; last = blocks.at(-1)) {
      block.sum += last.sum;
      block.count += last.count;
      blocks.pop();
    }
    blocks.push(block);
  }
  let next = from;
  for (const { sum, count } of blocks) {
    for (let left = count; left > 0; left--) yield { replicas: next++, rank, value: sum / count };
  }
  // Beyond the forecast's range the value only falls, so it is worked out on demand.
  for (; replicas <= to; replicas++) yield { replicas, rank, value: valueOf(request, replicas, 0, 0) };
}

function* byPriority({ priority }: Request, rank: Step["rank"], from: number, to: number): Generator<Step> {
  // Of two members, the one that has the smaller weighted share of its need goes first.
  for (let replicas = from; replicas <= to; replicas++) yield { replicas, rank, value: (priority * to) / replicas };
}

/** A member's claims above its base, strongest first. `most` is the number of its replicas that would fill the pool. */
export function* stepsOf(request: Request, isWarm: boolean, most: number): Generator<Step> {
  const { base, held, isBlind, load, expected, wanted, asked } = request;
  const limit = Math.min(request.limit, most);
  const within = (replicas: number): number => Math.max(base, Math.min(replicas, limit));
  const [serving, loaded] = [within(Math.min(load, held)), within(load)];
  const forecast = within(isBlind ? Math.min(wanted, Math.max(held, expected)) : wanted);

  yield* byPriority(request, RANK.servingLoad, base + 1, serving);
  yield* byPriority(request, RANK.newLoad, serving + 1, loaded);
  yield* byValue(request, RANK.forecast, loaded + 1, forecast);
  yield* byPriority(request, RANK.pending, forecast + 1, Math.min(asked, most));
  if (isWarm && request.plausiblePeak > 0) {
    yield* byValue(request, RANK.spare, forecast + 1, isBlind ? within(held) : limit);
  }
  if (isBlind) yield* byValue(request, RANK.blindMargin, forecast + 1, within(wanted));
}
