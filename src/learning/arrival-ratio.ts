import { HOUR_MS } from "../time.ts";

const MEMORY_MS = 6 * HOUR_MS;
/** With fewer arrivals than this, the ratio is not known yet. */
const MIN_ARRIVALS = 30;
/** Nothing is forgotten until the ratio rests on this many arrivals. */
const KEPT_ARRIVALS = 300;
const SIGNIFICANT_DEVIATIONS = 3;

/**
 * The requests that vLLM starts for each one that a router counts, as an EWMA over healthy steps. It is not 1 where
 * requests are cancelled, or where one request holds a batch.
 */
export class ArrivalRatio {
  readonly #stepShare: number;
  #started = 0;
  #arrived = 0;
  #stepsBehind = 0;

  constructor(stepMs: number) {
    this.#stepShare = stepMs / MEMORY_MS;
  }

  /** NaN while it is not known. */
  get value(): number {
    return this.#arrived >= MIN_ARRIVALS ? this.#started / this.#arrived : NaN;
  }

  /** Whether vLLM started fewer requests than arrived, by more than Poisson noise explains. */
  isBehind(arrived: number, started: number): boolean {
    return arrived - started / this.value > SIGNIFICANT_DEVIATIONS * Math.sqrt(arrived);
  }

  /** Takes a step with no queue in vLLM. A gap is at first taken for a queue in the router, and later for a new ratio. */
  add(arrived: number, started: number): void {
    this.#stepsBehind = this.isBehind(arrived, started) ? this.#stepsBehind + 1 : 0;
    const weight = this.#stepsBehind > 0 ? Math.min(1, this.#stepsBehind * this.#stepShare) : 1;
    const kept = this.#arrived > KEPT_ARRIVALS ? 1 - this.#stepShare : 1;
    this.#started = this.#started * kept + weight * started;
    this.#arrived = this.#arrived * kept + weight * arrived;
  }
}
