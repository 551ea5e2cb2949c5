import { readFile } from "node:fs/promises";
import { Agent } from "node:https";
import fetch, { type Response } from "node-fetch";
import pMap from "p-map";
import pRetry, { AbortError } from "p-retry";
import { messageOf, TargetError } from "../../errors.ts";
import { SECOND_MS } from "../../time.ts";
import { describeLabels, type LabelledSamples, readMatrix } from "./reply.ts";

export interface PrometheusSettings {
  url: string;
  headers: Record<string, string>;
  timeoutMs: number;
  basicAuth?: { username: string; passwordFile: string } | undefined;
  bearerTokenFile?: string | undefined;
  caFile?: string | undefined;
}

/** Samples are asked for at `firstMs`, at `lastMs` and at each step between. */
export interface QueryRange {
  firstMs: number;
  lastMs: number;
  stepMs: number;
}

export interface Prometheus {
  range(query: string, steps: QueryRange): Promise<LabelledSamples[]>;
}

// A week of 5-minute steps: far inside the 11,000-point limit, and light on the server's memory.
const STEPS_PER_CHUNK = 2016;
const MAX_REPLY_MEGABYTES = 32;
const RETRIES = 2;
/** After this many queries in a row got no answer, the rest fail at once for a while, so that no target starves. */
const SILENT_QUERIES = 4;
const SILENCE_PAUSE_MS = 120 * SECOND_MS;

class NoAnswer extends Error {}

/** Read at each request, because mounted tokens are rotated. */
async function readSecret(file: string): Promise<string> {
  const secret = (await readFile(file, "utf8")).trim();
  // The error for a bad header value would quote it.
  if (/\p{Cc}/u.test(secret)) throw new Error(`${file} must hold the secret alone, on one line`);
  return secret;
}

async function authorization({ basicAuth, bearerTokenFile }: PrometheusSettings): Promise<Record<string, string>> {
  if (bearerTokenFile) return { authorization: `Bearer ${await readSecret(bearerTokenFile)}` };
  if (!basicAuth) return {};
  const pair = `${basicAuth.username}:${await readSecret(basicAuth.passwordFile)}`;
  return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
}

function adviceFor(status: number): string {
  if (status === 401 || status === 403) return "check prometheus.bearerTokenFile, basicAuth and headers";
  if (status < 400) return "that is a redirect, so set prometheus.url to where it leads, or give credentials";
  if (status === 404) return "prometheus.url must be the base URL, the part before /api/v1";
  return "check the server's health";
}

async function readReply(response: Response): Promise<LabelledSamples[]> {
  const { ok, status } = response;
  // Only Prometheus's own errors are quoted: a proxy's page may echo the request's credentials.
  const isJson = response.headers.get("content-type")?.includes("json") === true;
  const body = await response.text();
  try {
    if (ok || (isJson && (status === 400 || status === 422))) return readMatrix(JSON.parse(body));
  } catch (error) {
    if (error instanceof TargetError) throw error.code === "query-rejected" ? new AbortError(error) : error;
    throw new Error("the reply is not JSON; check that prometheus.url is Prometheus and not a login page");
  }
  const failure = new Error(`it answered ${status}; ${adviceFor(status)}`);
  throw status >= 500 || status === 429 ? failure : new AbortError(failure);
}

async function request(settings: PrometheusSettings, url: URL): Promise<LabelledSamples[]> {
  const signal = AbortSignal.timeout(settings.timeoutMs);
  try {
    const response = await fetch(url, {
      headers: { ...settings.headers, ...(await authorization(settings)) },
      agent:
        settings.caFile && url.protocol === "https:" ? new Agent({ ca: await readFile(settings.caFile) }) : undefined,
      redirect: "manual",
      size: MAX_REPLY_MEGABYTES * 2 ** 20,
      signal,
    });
    return await readReply(response);
  } catch (error) {
    if (signal.aborted) throw new NoAnswer(`no answer in ${settings.timeoutMs / SECOND_MS} s; see prometheus.timeout`);
    const { type, code } = error as { type?: string; code?: string };
    if (type === "max-size")
      throw new AbortError(`the reply is over ${MAX_REPLY_MEGABYTES} MB; sum the query's series`);
    // node-fetch's message repeats the whole URL.
    if (type === "system")
      throw new Error(`${code}; check prometheus.${/CERT|SIGN/.test(code ?? "") ? "caFile" : "url"}`);
    throw error;
  }
}

async function queryChunk(settings: PrometheusSettings, query: string, steps: QueryRange): Promise<LabelledSamples[]> {
  const url = new URL(settings.url);
  const place = `Prometheus at ${url.origin}${url.pathname.replace(/\/$/, "")}`;
  url.pathname = `${url.pathname.replace(/\/$/, "")}/api/v1/query_range`;
  const parameters = {
    query,
    start: steps.firstMs / SECOND_MS,
    end: steps.lastMs / SECOND_MS,
    step: steps.stepMs / SECOND_MS,
    // Thanos and VictoriaMetrics would otherwise answer with whatever part they have, or shift the times.
    partial_response: false,
    deny_partial_response: 1,
    nocache: 1,
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, String(value));
  try {
    return await pRetry(() => request(settings, url), { retries: RETRIES, minTimeout: 200, randomize: true });
  } catch (error) {
    const code = error instanceof TargetError ? error.code : "prometheus-unavailable";
    throw Object.assign(new TargetError(code, `${place}: ${messageOf(error)}.`), { cause: error });
  }
}

function chunksOf({ firstMs, lastMs, stepMs }: QueryRange): QueryRange[] {
  const chunkMs = STEPS_PER_CHUNK * stepMs;
  return Array.from({ length: Math.floor((lastMs - firstMs) / chunkMs) + 1 }, (_, index) => {
    const chunkFirstMs = firstMs + index * chunkMs;
    return { firstMs: chunkFirstMs, lastMs: Math.min(lastMs, chunkFirstMs + chunkMs - stepMs), stepMs };
  });
}

export function connectPrometheus(settings: PrometheusSettings): Prometheus {
  let silence: { count: number; untilMs: number; error: TargetError } | undefined;
  async function unlessSilent(query: string, steps: QueryRange): Promise<LabelledSamples[]> {
    if (silence && silence.count >= SILENT_QUERIES && performance.now() < silence.untilMs) throw silence.error;
    try {
      const found = await queryChunk(settings, query, steps);
      silence = undefined;
      return found;
    } catch (error) {
      const isSilent = error instanceof TargetError && error.cause instanceof NoAnswer;
      silence = isSilent
        ? { count: (silence?.count ?? 0) + 1, untilMs: performance.now() + SILENCE_PAUSE_MS, error }
        : undefined;
      throw error;
    }
  }
  return {
    async range(query, steps) {
      const chunks = await pMap(chunksOf(steps), (chunk) => unlessSilent(query, chunk), { concurrency: 2 });
      const joined = new Map<string, LabelledSamples>();
      for (const { labels, samples } of chunks.flat()) {
        const key = describeLabels(labels);
        joined.set(key, { labels, samples: joined.get(key)?.samples.concat(samples) ?? samples });
      }
      return [...joined.values()];
    },
  };
}
