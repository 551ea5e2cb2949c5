import { count, mean } from "d3-array";
import type { Replica } from "../../floor/workload.ts";
import { type Columns, type Measurements, MINUTES_PER_STEP, STEP_MS } from "../../learning/measurements.ts";
import { roundSample, STEP_DIGITS } from "../../store/history-columns.ts";
import type { ShortStep } from "../../store/history-format.ts";
import { MINUTE_MS } from "../../time.ts";
import type { CoverageColumn } from "./queries.ts";

/** A pod that has just become ready needs this long to be found and scraped. */
export const FIRST_SCRAPE_MS = 2 * MINUTE_MS;
/** One pod in twelve may be missing. More would understate demand by more than the forecast's usual error. */
const ENOUGH_REPLICAS = 0.9;
const ENOUGH_SCRAPES = 0.75;
/** A minute's rate reads low by up to the share of its scrapes that are still on their way. */
const ENOUGH_ARRIVED = 0.9;

/** What the cluster knows about the replicas that were ready. Each source gives a lower bound. */
export interface ReadyReplicas {
  /** The replicas that exist now. */
  replicas: readonly Replica[];
  /** For each step, from kube-state-metrics. */
  recorded: Float64Array | undefined;
  remembered: readonly ShortStep[];
}

export interface Shortfall {
  endMs: number;
  ready: number;
  scraped: number;
}

function erase(columns: Columns<string> | undefined, index: number): void {
  for (const values of Object.values(columns ?? {})) if (index < values!.length) values![index] = NaN;
}

/** Counts the replicas that were ready throughout a step, less those that may not have been scraped yet at `atMs`. */
type ReadyCounter = (step: number, endMs: number, atMs?: number) => number;

function readyCounter({ replicas, recorded, remembered }: ReadyReplicas): ReadyCounter {
  const before = new Map(remembered);
  const readyBy = (timeMs: number): number => replicas.filter(({ readyMs = Infinity }) => readyMs <= timeMs).length;
  return (step, endMs, atMs) => {
    // In a rolling update the count stays the same while the pods change, so it includes new ones.
    const justReady = atMs === undefined ? 0 : readyBy(atMs) - readyBy(atMs - FIRST_SCRAPE_MS);
    const counted = Math.max(recorded?.[step] || 0, before.get(endMs) ?? 0);
    return Math.max(readyBy(endMs - STEP_MS - FIRST_SCRAPE_MS), counted - justReady);
  };
}

/**
 * A sum reads too low where scrapes are missing, for a part of the time or for a part of the pods. This makes such
 * steps and minutes unknown, and fills in the `replicas` column. It returns the steps in which pods were missing.
 */
export function crossCheck(
  measurements: Measurements,
  { scrapedReplicas, scrapes }: Record<CoverageColumn, Float64Array>,
  scrapeMs: number,
  cluster: ReadyReplicas | undefined,
): Shortfall[] {
  const { startMs, length, columns, minutes } = measurements;
  const readyIn: ReadyCounter = cluster ? readyCounter(cluster) : () => 0;
  const replicas = (columns.replicas = new Float64Array(length).fill(NaN));
  const usualScrapes = Math.floor(MINUTE_MS / scrapeMs);
  // The minutes on either side show how often these series are scraped at present, which may be less than usual.
  const isCutShort = (minute: number): boolean => {
    const nearby = Math.max(scrapes[minute - 1] || 0, scrapes[minute + 1] || 0);
    return !(scrapes[minute]! >= ENOUGH_SCRAPES * Math.min(usualScrapes, nearby));
  };
  const shortfalls: Shortfall[] = [];
  for (let step = 0; step * MINUTES_PER_STEP < scrapes.length; step++) {
    const [first, endMs] = [step * MINUTES_PER_STEP, startMs + (step + 1) * STEP_MS];
    const scraped = scrapedReplicas.subarray(first, first + MINUTES_PER_STEP);
    const ready = readyIn(step, endMs);
    const isShort = (seen: number | undefined): boolean => seen! < ENOUGH_REPLICAS * ready;
    let cutShort = 0;
    for (let minute = first; minute < first + scraped.length; minute++) {
      if (isCutShort(minute)) cutShort++;
      // A pod that is back has no rate until its second scrape.
      if (isCutShort(minute) || isShort(scrapedReplicas[minute]) || isShort(scrapedReplicas[minute - 1]))
        erase(minutes, minute);
    }
    const meanScraped = mean(scraped);
    // A single short minute is not reported, since the newest samples may only be on their way.
    const short = scraped.filter(
      (seen, offset) =>
        isShort(seen) && seen < ENOUGH_REPLICAS * readyIn(step, endMs, startMs + (first + offset + 1) * MINUTE_MS),
    );
    if (short.length > 1) shortfalls.push({ endMs, ready, scraped: short.at(-1)! });
    if (step < length && count(scraped) > 0) replicas[step] = roundSample(meanScraped!, STEP_DIGITS);
    // One missed scrape is jitter.
    if (isShort(meanScraped) || cutShort > 1) erase(columns, step);
  }
  return shortfalls;
}

/**
 * With remote write, the newest samples of some pods arrive later than those of others. This makes the newest minutes
 * unknown until they are complete. Earlier minutes are left alone: scrapes that end there are of pods that stopped.
 */
export function eraseIncompleteMinutes({ minutes }: Measurements, arrivedShare: Float64Array): void {
  const newest = arrivedShare.findLastIndex((share) => !Number.isNaN(share));
  for (let minute = newest; arrivedShare[minute]! < ENOUGH_ARRIVED; minute--) erase(minutes, minute);
}
