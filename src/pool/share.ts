import { sum } from "d3-array";
import TinyQueue from "tinyqueue";
import { RANK, type Step, stepsOf } from "./ranking.ts";
import type { Request } from "./request.ts";

export interface Budget {
  gpus: number;
  /** Spare replicas are kept warm while the members use no more than this. Zero leaves spare GPUs free. */
  warmGpus: number;
}

export interface Share {
  floor: number;
  /** The replicas for which GPUs are set aside: the floor, or more if the autoscaler runs or asks for more. */
  counted: number;
}

interface Contender extends Share {
  request: Request;
  /** Its place among the members, which decides a tie. */
  index: number;
  steps: Generator<Step>;
}

type Bid = [Contender, Step];

function strongestFirst([one, step]: Bid, [other, otherStep]: Bid): number {
  return step.rank - otherStep.rank || otherStep.value - step.value || one.index - other.index;
}

/** Takes back the weakest raises until they fit beside the pods that still drain. No running replica is lost to this. */
function waitForDraining(granted: Bid[], missingGpus: number): void {
  for (const [contender, { replicas, rank }] of granted.toReversed()) {
    if (missingGpus <= 0 || rank <= RANK.newLoad) return;
    const { committed, asked, gpusPerReplica } = contender.request;
    if (replicas <= Math.max(committed, asked)) continue;
    contender.floor = contender.counted = replicas - 1;
    missingGpus -= gpusPerReplica;
  }
}

/**
 * Shares out a pool. People's values and fixed replicas come first, even if they do not fit. Then the strongest claim
 * gets one replica at a time, until none fits.
 */
export function shareOut(requests: readonly Request[], { gpus, warmGpus }: Budget): Share[] {
  const contenders = requests.map((request, index): Contender => {
    const { base, fixed, gpusPerReplica } = request;
    const steps = stepsOf(request, warmGpus > 0, Math.floor(gpus / gpusPerReplica) + 1);
    return { request, index, steps, floor: base, counted: Math.max(base, fixed) };
  });
  let usedGpus = sum(contenders, ({ request, counted }) => request.gpusPerReplica * counted);
  let isFull = false;
  const granted: Bid[] = [];
  const bids = new TinyQueue<Bid>([], strongestFirst);
  function bidNext(contender: Contender): void {
    const next = contender.steps.next();
    if (!next.done) bids.push([contender, next.value]);
  }
  contenders.forEach(bidNext);
  for (let bid = bids.pop(); bid; bid = bids.pop()) {
    const [contender, step] = bid;
    const cost = step.replicas > contender.counted ? contender.request.gpusPerReplica : 0;
    const fits: boolean = cost === 0 || usedGpus + cost <= (step.rank === RANK.spare ? warmGpus : gpus);
    if (fits) bidNext(contender);
    isFull ||= !fits;
    // Once the pool is full, a floor does not rise under an HPA's own replicas: it would hide that the HPA holds them.
    if (!fits || (isFull && cost === 0 && step.rank > RANK.newLoad)) continue;
    usedGpus += cost;
    contender.counted = Math.max(contender.counted, step.replicas);
    if (step.rank !== RANK.pending) contender.floor = step.replicas;
    granted.push(bid);
  }
  const drainingGpus = sum(requests, ({ gpusPerReplica, draining }) => gpusPerReplica * draining);
  if (drainingGpus > 0) waitForDraining(granted, usedGpus + drainingGpus - gpus);
  return contenders.map(({ floor, counted }) => ({ floor, counted }));
}
