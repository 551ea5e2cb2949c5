/** A case counts half as much when its error or its inputs are this many spreads in size. */
const OUTLIER_SPREADS = 4;
/** The coefficients to start from count as this many cases. */
const PRIOR_CASES = 3;

export interface Regression {
  predict(inputs: number[]): number;
  /** `spread` is the size of error to expect in this case. */
  learn(inputs: number[], outcome: number, spread: number): void;
}

/** Online ridge regression by robust weighted least squares. Old cases fade, and no coefficient goes below `lowest`. */
export function createRegression(prior: number[], halfLife: number, lowest: number): Regression {
  const count = prior.length;
  const coefficients = Float64Array.from(prior);
  // The normal equations: X'WX, row by row, and X'Wy.
  const [gram, moments] = [new Float64Array(count ** 2), new Float64Array(count)];
  const growth = 2 ** (1 / halfLife);
  let recency = 1;
  const predict = (inputs: number[]): number => inputs.reduce((sum, input, at) => sum + coefficients[at]! * input, 0);

  function learn(inputs: number[], outcome: number, spread: number): void {
    const squares = inputs.reduce((sum, input) => sum + input ** 2 / count, (outcome - predict(inputs)) ** 2);
    // Each case counts a little more than the last, which fades the others without touching them.
    recency *= growth;
    const weight = recency / (spread ** 2 + squares / OUTLIER_SPREADS ** 2);
    const ridge = PRIOR_CASES * recency;
    // One Gauss-Seidel sweep for each case is enough to track the solution.
    for (let row = 0; row < count; row++) {
      const weighted = weight * inputs[row]!;
      moments[row]! += weighted * outcome;
      let gradient = moments[row]! + ridge * (prior[row]! - coefficients[row]!);
      for (let column = 0; column < count; column++) {
        gram[row * count + column]! += weighted * inputs[column]!;
        gradient -= gram[row * count + column]! * coefficients[column]!;
      }
      coefficients[row] = Math.max(lowest, coefficients[row]! + gradient / (gram[row * count + row]! + ridge));
    }
  }
  return { predict, learn };
}
