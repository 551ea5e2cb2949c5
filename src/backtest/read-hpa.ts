import { least } from "d3-array";
import type { Scaling } from "../floor/autoscaler.ts";
import { type HpaModel, STOCK_HPA } from "./simulation/hpa.ts";

type Metric = Scaling["metrics"][number];

/** What the user says about the HPA. It replaces what the object says. */
export interface HpaOverrides {
  kind?: "utilisation" | "queue" | undefined;
  threshold?: number | undefined;
  scaleDownWindowMs?: number | undefined;
}

export interface ReadHpa {
  hpa: HpaModel;
  /** Set if there was no object to read, and the user did not describe the HPA either. */
  isAssumed?: boolean;
  /** The object's metric that `hpa.threshold` comes from. */
  thresholdMetric?: Metric | undefined;
  /** Set if one number cannot be changed to get another threshold, so that there is no advice on it. */
  isThresholdFixed?: boolean;
  /** What could not be modelled, and why. If there is any, the model is only a stand-in. */
  problems: string[];
  /** The metrics that were left out because they do not follow the load, and why. */
  ignored: string[];
}

type Role = "rate" | "queue" | "cache" | "full-cache" | "keep-alive" | "own-floor" | "unknown";

const WAITING = /waiting|queue_(size|length|depth)|pending/i;
const CACHE_USE = /cache_usage/i;
const REQUEST_COUNTER = /request_success|incoming_requests|requests?_total/i;
const REQUEST_RATE = /requests?[_-](rate|per[_-]second)|(\b|_)(rps|qps)(\b|_)/i;
/** Label matchers, ranges and groupings, none of which changes a query's unit. */
const SELECTORS = /\{[^}]*\}|\[[^\]]*\]|\b(by|without)\s*\([^)]*\)|\bor\s+(on\s*\(\s*\)\s*)?vector\s*\(\s*0\s*\)/g;
const METRIC_NAME = /^[\w:.|-]+$/;
const SUMMED_RATE = /^sum\(i?rate\([\w:]+\)\)$/;
const AGGREGATED = /^(sum|avg|max)\((\w+_over_time\([\w:]+\)|[\w:]+)\)$/;
/** A query that gives only 0 or 1. */
const COMPARISON = /^[^<>]*>=?bool[\d.]+\)*$/;

/** Only plain names and queries are recognised, because any arithmetic can change the unit. */
function roleOf({ name, perReplica = 0 }: Metric): Role {
  const query = name.replaceAll(SELECTORS, "").replaceAll(/\s/g, "");
  if (query.includes("forewarm_floor_replicas")) return "own-floor";
  if (COMPARISON.test(query)) return perReplica >= 1 ? "keep-alive" : "unknown";
  if (SUMMED_RATE.test(query)) return REQUEST_COUNTER.test(query) && perReplica > 0 ? "rate" : "unknown";
  if (!METRIC_NAME.test(query) && !AGGREGATED.test(query)) return "unknown";
  if (WAITING.test(query)) return "queue";
  if (CACHE_USE.test(query)) return perReplica === 1 ? "full-cache" : "cache";
  const isTotal = !/^(avg|max)\(/.test(query);
  return REQUEST_RATE.test(query) && isTotal && perReplica > 0 ? "rate" : "unknown";
}

function fromObject({ metrics, otherRules = [] }: Scaling, capacityRps: number, scaleDownWindowMs: number): ReadHpa {
  const withRole = (role: Role): Metric[] => metrics.filter((metric) => roleOf(metric) === role);
  const explained = (role: Role, why: string): string[] => withRole(role).map(({ name }) => `${name} ${why}`);
  const thresholdMetric = least(withRole("rate"), ({ perReplica }) => perReplica);
  // The usual KV-cache thresholds are reached only when a replica is at or past its capacity.
  const standIn = withRole("unknown").length > 0 ? STOCK_HPA.threshold : withRole("cache").length > 0 ? 1 : undefined;
  const threshold = thresholdMetric ? thresholdMetric.perReplica! / capacityRps : standIn;
  return {
    hpa: { threshold, onQueue: withRole("queue").length > 0, scaleDownWindowMs },
    thresholdMetric,
    isThresholdFixed: withRole("rate").length > 1,
    problems: [
      ...explained("cache", "is KV-cache use, which is not a share of capacity (0.5 is often near saturation)"),
      ...explained("unknown", "is not a request rate per replica or a count of waiting requests"),
      ...otherRules.map((field) => `its ${field} is not simulated`),
    ],
    ignored: [
      ...explained("full-cache", "can never exceed its threshold, because KV-cache use is at most 1"),
      ...explained("keep-alive", "is only 0 or 1, so it keeps one replica alive"),
      ...explained("own-floor", "is Forewarm's own floor"),
    ],
  };
}

/** The closest model of a real autoscaler. With no object to read, it is the stock HPA. */
export function readHpa(scaling: Scaling | undefined, capacityRps: number, given: HpaOverrides = {}): ReadHpa {
  const scaleDownWindowMs = given.scaleDownWindowMs ?? scaling?.scaleDownWindowMs ?? STOCK_HPA.scaleDownWindowMs;
  const stated = (hpa: Partial<HpaModel>): ReadHpa => ({
    hpa: { ...STOCK_HPA, scaleDownWindowMs, ...hpa },
    problems: [],
    ignored: [],
  });
  if (given.kind === "queue") return stated({ threshold: undefined, onQueue: true });
  if (given.threshold !== undefined) {
    // KV-cache use and queues do not grow in proportion to the load, so their thresholds cannot be scaled.
    const scalable = scaling?.metrics.filter((metric) => ["rate", "unknown"].includes(roleOf(metric)));
    return {
      ...stated({ threshold: given.threshold }),
      isThresholdFixed: scalable !== undefined && scalable.length !== 1,
    };
  }
  if (!scaling) return { ...stated({}), isAssumed: true };
  const read = fromObject(scaling, capacityRps, scaleDownWindowMs);
  if (given.kind === undefined) return read;
  return { ...read, hpa: { threshold: read.hpa.threshold ?? STOCK_HPA.threshold, onQueue: false, scaleDownWindowMs } };
}
