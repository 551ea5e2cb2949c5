import { clamp, orElse } from "./statistics.ts";

/** How often a scenario came true where it lay above the regression's margin, weighted by how far above it lay. */
export class HitRate {
  private offered = 0;
  private used = 0;
  private readonly keep: number;
  private readonly priorSteps: number;

  /** The prior is as if the scenario had come true in `priorSteps` steps, and failed in as many. */
  constructor(halfLife: number, priorSteps: number) {
    this.keep = 0.5 ** (1 / halfLife);
    this.priorSteps = priorSteps;
  }

  learn(scenario: number, covered: number, outcome: number): void {
    const size = Math.max(0, scenario ** 2 - covered ** 2);
    this.offered = this.keep * this.offered + size ** 2;
    this.used = this.keep * this.used + size * clamp(outcome ** 2 - covered ** 2, 0, size);
  }

  probability(scenario: number, covered: number): number {
    if (scenario <= covered) return 0;
    const prior = this.priorSteps * (scenario ** 2 - covered ** 2) ** 2;
    return orElse((this.used + prior) / (this.offered + 2 * prior), 0);
  }
}
