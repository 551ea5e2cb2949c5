import ARIMA from "arima";

// Method 1 is conditional least squares: the package's default returns wild fits without an error. Optimizer 5 is BFGS.
const OPTIONS = { p: 1, d: 0, q: 1, method: 1, optimizer: 5, verbose: false };
/** The model is fitted to this many steps: once it has half of them, and then each time that `REFIT_STEPS` have passed. */
const FIT_STEPS = 576;
const REFIT_STEPS = 4 * FIT_STEPS;

/** The coefficients of `x[t] = ar x[t-1] + e[t] + ma e[t-1]`. */
export interface Coefficients {
  ar: number;
  ma: number;
}

/** ARIMA(1,0,1) on what the season leaves over. The package fits it, and it is updated here between fits. */
export class Arima {
  private readonly remainders: number[] = [];
  private fit: Coefficients | undefined;
  private next = 0;

  learn(remainder: number): void {
    if (this.remainders.push(remainder) % REFIT_STEPS !== FIT_STEPS / 2) return this.update(remainder);
    const series = this.remainders.slice(-FIT_STEPS);
    this.fit = fitArima(series);
    for (const value of series) this.update(value);
  }

  /** The remainder `ahead` steps after the newest, or NaN without a fit that can be trusted. */
  predict(ahead: number): number {
    return this.fit ? this.next * this.fit.ar ** (ahead - 1) : NaN;
  }

  private update(remainder: number): void {
    if (this.fit) this.next = this.fit.ar * remainder + this.fit.ma * (remainder - this.next);
  }
}

/**
 * Undefined unless the fit is stationary and invertible. The package does not return its coefficients, but they follow
 * from its forecast: each change is `ar` times the one before, and the second variance is `1 + (ar + ma)^2` times the first.
 */
export function fitArima(series: number[]): Coefficients | undefined {
  const mean = series.reduce((sum, value) => sum + value, 0) / series.length;
  const deviation = Math.hypot(...series.map((value) => value - mean)) / Math.sqrt(series.length);
  if (!(deviation > 1e-6)) return undefined;
  const scaled = series.map((value) => (value - mean) / deviation);
  const model = new ARIMA(OPTIONS);
  try {
    const [path, variances] = model.train(scaled).predict(3);
    const ar = (path[2]! - path[1]!) / (path[1]! - path[0]!);
    // `ar + ma` has the sign of the first autocorrelation.
    const sign = Math.sign(scaled.reduce((sum, value, index) => sum + value * (scaled[index - 1] ?? 0), 0));
    const ma = sign * Math.sqrt(variances[1]! / variances[0]! - 1) - ar;
    return Math.abs(ar) < 1 && Math.abs(ma) < 1 ? { ar, ma } : undefined;
  } catch {
    return undefined;
  } finally {
    model.destroy();
  }
}
