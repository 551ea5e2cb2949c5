import { readFile } from "node:fs/promises";
import fetch, { type Response } from "node-fetch";
import { messageOf, TargetError } from "../../errors.ts";
import { httpAgent } from "../../http.ts";
import { registerHeaders } from "../../secrets.ts";
import { SECOND_MS } from "../../time.ts";
import { type LabelledSamples, readMatrix } from "./reply.ts";

export interface PrometheusSettings {
  url: string;
  headers: Record<string, string>;
  timeoutMs: number;
  basicAuth?: { username: string; passwordFile: string } | undefined;
  bearerTokenFile?: string | undefined;
  caFile?: string | undefined;
}

/** With a form, it is a POST. */
export interface ApiCall {
  url: URL;
  form?: URLSearchParams;
}

const MAX_REPLY_MEGABYTES = 32;

/** Why one request failed. A "rejected" or "final" request would fail again in the same way. */
export class RequestError extends Error {
  readonly kind: "timeout" | "temporary" | "rejected" | "final";

  constructor(kind: RequestError["kind"], message: string, cause?: unknown) {
    super(message, { cause });
    this.kind = kind;
  }
}

/** Read at each request, because mounted files are rotated. The error leaves out the path, which may be a pasted secret. */
function readSetting(setting: string, file: string): Promise<string> {
  return readFile(file, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    throw new RequestError(
      "final",
      `the file of prometheus.${setting} cannot be read (${code}); set it to a file's path`,
    );
  });
}

async function readSecret(setting: string, file: string): Promise<string> {
  const secret = (await readSetting(setting, file)).trim();
  // The error for a bad header value would quote it.
  if (/\p{Cc}/u.test(secret)) throw new Error(`${file} must hold the secret alone, on one line`);
  return secret;
}

async function authorization({ basicAuth, bearerTokenFile }: PrometheusSettings): Promise<Record<string, string>> {
  if (bearerTokenFile) return { authorization: `Bearer ${await readSecret("bearerTokenFile", bearerTokenFile)}` };
  if (!basicAuth) return {};
  const pair = `${basicAuth.username}:${await readSecret("basicAuth.passwordFile", basicAuth.passwordFile)}`;
  return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
}

function adviceFor(status: number): string {
  if (status === 401 || status === 403) return "check prometheus.bearerTokenFile, basicAuth and headers";
  if (status < 400) return "that is a redirect, so set prometheus.url to where it leads, or give credentials";
  if (status === 404) return "prometheus.url must be the base URL, the part before /api/v1";
  if (status === 407) return "check HTTPS_PROXY and NO_PROXY";
  return "check the server's health";
}

async function readReply(response: Response): Promise<LabelledSamples[]> {
  const { ok, status } = response;
  const isRejected = status === 400 || status === 422;
  // Only the API's own errors are quoted: a proxy's page may echo the request.
  const isJson = response.headers.get("content-type")?.includes("json") === true;
  const body = await response.text();
  try {
    if (ok || (isJson && isRejected)) return readMatrix(JSON.parse(body));
  } catch (error) {
    if (error instanceof TargetError)
      throw new RequestError(error.code === "query-rejected" ? "rejected" : "temporary", error.message, error);
    throw new Error("the reply is not JSON; check that prometheus.url is Prometheus and not a login page");
  }
  const kind = status >= 500 || status === 429 ? "temporary" : isRejected ? "rejected" : "final";
  throw new RequestError(kind, `it answered ${status}; ${adviceFor(status)}`);
}

/** Makes one attempt. Every failure is a RequestError. */
export async function request(
  settings: PrometheusSettings,
  { url, form }: ApiCall,
  signal?: AbortSignal,
): Promise<LabelledSamples[]> {
  const { timeoutMs, caFile } = settings;
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const headers = { ...settings.headers, ...(await authorization(settings)) };
    registerHeaders(headers);
    const response = await fetch(url, {
      ...(form && { method: "POST", body: form }),
      headers,
      // The socket's timeout is the longer one, so that a slow query is reported as such.
      agent: await httpAgent(timeoutMs + SECOND_MS, caFile && (await readSetting("caFile", caFile))),
      redirect: "manual",
      size: MAX_REPLY_MEGABYTES * 2 ** 20,
      signal: signal ? AbortSignal.any([timeout, signal]) : timeout,
    });
    return await readReply(response);
  } catch (error) {
    if (error instanceof RequestError) throw error;
    if (timeout.aborted)
      throw new RequestError("timeout", `no answer in ${timeoutMs / SECOND_MS} s; see prometheus.timeout`);
    const { type, code } = error as { type?: string; code?: string };
    if (type === "max-size")
      throw new RequestError("final", `the reply is over ${MAX_REPLY_MEGABYTES} MB; sum the query's series`);
    // node-fetch's message for a network error repeats the whole URL.
    const setting = /CERT|SIGN/.test(code ?? "") ? "caFile" : "url";
    const message = type === "system" ? `${code ?? "no connection"}; check prometheus.${setting}` : messageOf(error);
    throw new RequestError("temporary", message);
  }
}
