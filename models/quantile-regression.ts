import { unknowns } from "./statistics.ts";

const LEARNING_RATE = 0.003;
/** It aims for this share of the errors to lie below `AIM_SPREADS` spreads. */
const AIM_SHARE = 0.85;
const AIM_SPREADS = 1.2;
/** A signal counts for at most this many spreads, so that one spike cannot throw the weights. */
const SIGNAL_SPREADS = 3;

/** Online quantile regression: learns which way a forecast should lean when other signals lie above or below it. */
export class QuantileRegression {
  private readonly weights: Float64Array;

  constructor(signals: number) {
    this.weights = new Float64Array(signals);
  }

  /** How far to move a forecast, in spreads, and the inputs to hand to `learn` with its error. */
  towards(signals: number[], centre: number, spread: number): { spreads: number; inputs: number[] } {
    const inputs = unknowns(signals.length);
    let spreads = 0;
    for (let index = 0; index < inputs.length; index++) {
      inputs[index] = SIGNAL_SPREADS * Math.tanh((signals[index]! - centre) / spread / SIGNAL_SPREADS);
      spreads += this.weights[index]! * inputs[index]!;
    }
    return { spreads, inputs };
  }

  /** One step down the pinball loss. `error` is in spreads, and is that of the forecast once moved. */
  learn(inputs: number[], error: number): void {
    const gradient = error > AIM_SPREADS ? AIM_SHARE : AIM_SHARE - 1;
    for (let index = 0; index < inputs.length; index++)
      this.weights[index]! += LEARNING_RATE * gradient * inputs[index]!;
  }
}
