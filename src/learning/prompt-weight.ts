import { greatest } from "d3-array";
import { DAY_MS, type TimeRange } from "../time.ts";
import { EVIDENCE_WINDOW_MS, evidenceEndMs, percentile, usableSteps } from "./evidence.ts";
import { type Measurements, valueAt } from "./measurements.ts";
import { computedPromptTokens } from "./mix.ts";

export const DEFAULT_PROMPT_WEIGHT = 0.2;

/** Token rates are for one replica. */
interface Point {
  timeMs: number;
  prompt: number;
  generated: number;
  speed: number;
}

interface Regression {
  weight: number;
  /** The standard error of the weight, by the delta method. */
  error: number;
  rSquared: number;
  residual: (point: Point) => number;
}

/** A change of hardware spoils the fit over a long window, so shorter ones are tried next. */
const WINDOWS_MS = [EVIDENCE_WINDOW_MS, 3 * DAY_MS, DAY_MS];
const GOOD_R_SQUARED = 0.75;
/** The weight must be known to within this share. */
const MAX_RELATIVE_ERROR = 0.15;
const [MIN_WEIGHT, MAX_WEIGHT] = [0.01, 2];
const MIN_POINTS = 24;
/** The mix varies if, in this many steps, the ratio of prompt to generated tokens is this far from its median. */
const [VARIED_STEPS, VARIED_FACTOR] = [6, 1.5];
/** In median absolute residuals. */
const OUTLIER_DISTANCE = 6;

/** Least squares of speed on the two token rates. */
function regress(points: readonly Point[]): Regression {
  const mean = { prompt: 0, generated: 0, speed: 0 };
  for (const { prompt, generated, speed } of points) {
    mean.prompt += prompt / points.length;
    mean.generated += generated / points.length;
    mean.speed += speed / points.length;
  }
  let [pp, gg, ss, pg, ps, gs] = [0, 0, 0, 0, 0, 0];
  for (const point of points) {
    const p = point.prompt - mean.prompt;
    const g = point.generated - mean.generated;
    const s = mean.speed - point.speed;
    pp += p * p;
    gg += g * g;
    ss += s * s;
    pg += p * g;
    ps += p * s;
    gs += g * s;
  }
  const determinant = pp * gg - pg * pg;
  const [promptCost, generatedCost] = [(gg * ps - pg * gs) / determinant, (pp * gs - pg * ps) / determinant];
  const unexplained = Math.max(0, ss - promptCost * ps - generatedCost * gs);
  const variance = unexplained / (points.length - 3);
  const weight = promptCost / generatedCost;
  const spread = Math.sqrt((variance * (gg + 2 * weight * pg + weight * weight * pp)) / determinant);
  return {
    weight,
    error: generatedCost > 0 ? spread / generatedCost : Infinity,
    rSquared: 1 - unexplained / ss,
    residual: ({ prompt, generated, speed }) =>
      Math.abs(speed - mean.speed + promptCost * (prompt - mean.prompt) + generatedCost * (generated - mean.generated)),
  };
}

function mixVaries(points: readonly Point[]): boolean {
  const logRatio = ({ prompt, generated }: Point): number => Math.log(prompt / generated);
  const usual = percentile(points, 0.5, logRatio);
  return points.filter((point) => Math.abs(logRatio(point) - usual) > Math.log(VARIED_FACTOR)).length >= VARIED_STEPS;
}

function robustFit(points: readonly Point[]): Regression | undefined {
  if (points.length < MIN_POINTS || !mixVaries(points)) return undefined;
  let fit = regress(points);
  for (let round = 0; round < 2; round++) {
    const { residual } = fit;
    const limit = OUTLIER_DISTANCE * percentile(points, 0.5, residual) + 1e-6;
    fit = regress(points.filter((point) => residual(point) <= limit));
  }
  return fit.error < MAX_RELATIVE_ERROR * Math.max(fit.weight, DEFAULT_PROMPT_WEIGHT) ? fit : undefined;
}

/**
 * The cost of a prompt token, where a generated token costs 1, from how much each kind slows a replica down.
 * Undefined if the mix did not vary enough to separate the two. The weight then matters little.
 */
export function learnPromptWeight(measurements: Measurements, exclude: readonly TimeRange[]): number | undefined {
  if (!measurements.columns.interTokenSeconds) return undefined;
  const promptTokens = computedPromptTokens(measurements);
  const points = usableSteps(measurements, exclude)
    .filter(({ speed }) => speed > 0)
    .map(({ index, timeMs, replicas, speed }) => ({
      timeMs,
      speed,
      prompt: promptTokens[index]! / replicas,
      generated: valueAt(measurements, "generatedTokens", index) / replicas,
    }))
    .filter(({ prompt, generated }) => prompt > 0 && generated > 0);
  const fits: Regression[] = [];
  for (const windowMs of WINDOWS_MS) {
    const fromMs = evidenceEndMs(measurements) - windowMs;
    const fit = robustFit(points.filter(({ timeMs }) => timeMs > fromMs));
    if (fit) fits.push(fit);
    if (fit && fit.rSquared >= GOOD_R_SQUARED) break;
  }
  const best = greatest(fits, ({ rSquared }) => rSquared);
  if (!best) return undefined;
  return Number(Math.min(MAX_WEIGHT, Math.max(MIN_WEIGHT, best.weight)).toPrecision(2));
}
