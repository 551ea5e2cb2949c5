import pMap from "p-map";
import pRetry from "p-retry";
import { messageOf, TargetError } from "../../errors.ts";
import { registerUrl } from "../../secrets.ts";
import { alignDown, MINUTE_MS, SECOND_MS } from "../../time.ts";
import { describeLabels, type LabelledSamples } from "./reply.ts";
import { type PrometheusSettings, request, RequestError } from "./request.ts";

export type { PrometheusSettings };

/**
 * Samples are asked for at `firstMs`, at `lastMs` and at each step between. Both must be multiples of the step, because
 * Thanos, Mimir and VictoriaMetrics may move them there.
 */
export interface QueryRange {
  firstMs: number;
  lastMs: number;
  stepMs: number;
}

export interface Prometheus {
  range(query: string, steps: QueryRange, signal?: AbortSignal): Promise<LabelledSamples[]>;
}

/** A week of minutes. Prometheus allows 11,000. */
const STEPS_PER_CHUNK = 10_080;
const RETRIES = 2;
/** Proxies commonly refuse a URL of over 8 KB. Others allow only GET, so POST is used only for a longer query. */
const MAX_URL_PARAMETERS_LENGTH = 7500;
/** When the server answers nothing at all, queries fail at once for this long, so that floors are not delayed. */
const PAUSE_MS = 2 * MINUTE_MS;
/** These ask Thanos and VictoriaMetrics for whole and fresh answers. Google's API rejects parameters it does not know. */
const OPTIONAL_PARAMETERS = { partial_response: false, deny_partial_response: 1, nocache: 1 };
const OUT_OF_TIME = "this run had no more time to wait for it, so stored history is used; find out why it is slow";

/** The range for a single sample, at the last whole minute. */
export function instant(timeMs: number): QueryRange {
  const minuteMs = alignDown(timeMs, MINUTE_MS);
  return { firstMs: minuteMs, lastMs: minuteMs, stepMs: MINUTE_MS };
}

function chunksOf({ firstMs, lastMs, stepMs }: QueryRange): QueryRange[] {
  const chunkMs = STEPS_PER_CHUNK * stepMs;
  return Array.from({ length: Math.floor((lastMs - firstMs) / chunkMs) + 1 }, (_, index) => {
    const chunkFirstMs = firstMs + index * chunkMs;
    return { firstMs: chunkFirstMs, lastMs: Math.min(lastMs, chunkFirstMs + chunkMs - stepMs), stepMs };
  });
}

function join(chunks: LabelledSamples[][]): LabelledSamples[] {
  const joined = new Map<string, LabelledSamples>();
  for (const { labels, samples } of chunks.flat()) {
    const key = describeLabels(labels);
    joined.set(key, { labels, samples: joined.get(key)?.samples.concat(samples) ?? samples });
  }
  return [...joined.values()];
}

function hasKind(error: unknown, ...kinds: RequestError["kind"][]): error is RequestError {
  return error instanceof RequestError && kinds.includes(error.kind);
}

export function connectPrometheus(settings: PrometheusSettings): Prometheus {
  const base = new URL(settings.url);
  const path = base.pathname.replace(/\/$/, "");
  registerUrl(base);
  let takesOptionalParameters = true;
  let pause: { untilMs: number; error: RequestError } | undefined;

  async function send(query: string, steps: QueryRange, signal?: AbortSignal): Promise<LabelledSamples[]> {
    const [start, end, step] = [steps.firstMs, steps.lastMs, steps.stepMs].map((timeMs) => timeMs / SECOND_MS);
    const sendWith = (more: object): Promise<LabelledSamples[]> => {
      const url = new URL(base);
      url.pathname = `${path}/api/v1/query_range`;
      const form = new URLSearchParams();
      for (const [name, value] of Object.entries({ query, start, end, step, ...more })) form.set(name, String(value));
      if (form.toString().length > MAX_URL_PARAMETERS_LENGTH) return request(settings, { url, form }, signal);
      for (const [name, value] of form) url.searchParams.set(name, value);
      return request(settings, { url }, signal);
    };
    if (!takesOptionalParameters) return sendWith({});
    return sendWith(OPTIONAL_PARAMETERS).catch(async (error: unknown) => {
      if (!hasKind(error, "rejected")) throw error;
      const found = await sendWith({});
      takesOptionalParameters = false;
      return found;
    });
  }

  /** A timeout may be the fault of one query. It is the server's only if the simplest query times out too. */
  async function attempt(query: string, steps: QueryRange, signal?: AbortSignal): Promise<LabelledSamples[]> {
    if (pause && performance.now() < pause.untilMs) throw new RequestError("final", pause.error.message);
    try {
      return await send(query, steps, signal);
    } catch (error) {
      if (!hasKind(error, "timeout")) throw error;
      await send("vector(1)", instant(steps.lastMs), signal).catch((second: unknown) => {
        if (hasKind(second, "timeout")) pause = { untilMs: performance.now() + PAUSE_MS, error };
      });
      throw error;
    }
  }

  return {
    async range(query, steps, signal) {
      const shouldRetry = ({ error }: { error: Error }): boolean => hasKind(error, "temporary", "timeout");
      const retries = { retries: RETRIES, minTimeout: 200, randomize: true, shouldRetry, signal };
      const readChunk = (chunk: QueryRange): Promise<LabelledSamples[]> =>
        pRetry(() => attempt(query, chunk, signal), retries);
      try {
        return join(await pMap(chunksOf(steps), readChunk, { concurrency: 2 }));
      } catch (error) {
        const { cause } = error as Error;
        const code = cause instanceof TargetError ? cause.code : "prometheus-unavailable";
        const reason = signal?.aborted ? OUT_OF_TIME : messageOf(error);
        throw new TargetError(code, `Prometheus at ${base.origin}${path}: ${reason}.`);
      }
    },
  };
}
