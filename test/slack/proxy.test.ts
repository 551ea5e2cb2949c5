import fetch from "node-fetch";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { httpAgent } from "../../src/http.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { LOOPBACK, makeCertificate } from "../stack/server.ts";
import { scratch } from "../support/cli.ts";
import { serve, serveProxy, serveSilence } from "../support/http.ts";

const certificate = await makeCertificate(scratch);
const post = (host: string, timeoutMs = 20_000) =>
  connectSlack({ webhookUrl: `https://${host}/hook`, timeoutMs }).post({ text: "Hello", blocks: [] });
const serveTls = async (handle) => new URL(await serve(handle, certificate)).host;

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

it("requests follow HTTPS_PROXY and NO_PROXY, and trust the given CA either way", async () => {
  const [host, proxy] = [await serveTls((_, response) => response.end("hello")), await serveProxy()];
  const agent = await httpAgent(20_000, String(certificate.cert));
  const get = async () => (await fetch(`https://${host}`, { agent })).text();
  vi.stubEnv("HTTPS_PROXY", proxy.url.replace("//", "//me:pass@"));
  vi.stubEnv("NO_PROXY", LOOPBACK);
  expect([await get(), proxy.tunnels.length]).toEqual(["hello", 0]);
  vi.stubEnv("NO_PROXY", ".svc");
  expect([await get(), proxy.tunnels]).toEqual([
    "hello",
    [{ address: host, authorization: `Basic ${btoa("me:pass")}` }],
  ]);
  agent.destroy();
});

describe("a Slack message", () => {
  const notSent = (cause: string) => ({
    kind: "temporary",
    message: expect.stringMatching(`${cause}.*nothing was sent`),
  });

  it("was not sent if the handshake stalls, directly or through a proxy", async () => {
    const host = await serveSilence();
    await expect(post(host, 300)).rejects.toMatchObject(notSent(""));
    vi.stubEnv("HTTPS_PROXY", (await serveProxy()).url);
    await expect(post(host, 300)).rejects.toMatchObject(notSent(""));
    vi.stubEnv("HTTPS_PROXY", `http://${host}`);
    await expect(post(host, 300)).rejects.toMatchObject(notSent(""));
  });

  it("was not sent if the certificate is unknown or the proxy refuses", async () => {
    const host = await serveTls((_, response) => response.end("ok"));
    await expect(post(host)).rejects.toMatchObject(notSent("CERT"));
    vi.stubEnv("HTTPS_PROXY", (await serveProxy(407)).url);
    await expect(post(host)).rejects.toMatchObject(notSent("the proxy answered 407"));
  });

  it("goes through the proxy, and may have arrived once the handshake is done", async () => {
    // The test's certificate cannot be added to the trusted ones after the process has started.
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    const proxy = await serveProxy();
    vi.stubEnv("HTTPS_PROXY", proxy.url);
    await post(await serveTls((_, response) => response.end("ok")));
    await expect(post(await serveTls((_, response) => response.destroy()))).rejects.toMatchObject({
      kind: "unanswered",
    });
    expect(proxy.tunnels).toHaveLength(2);
  });
});
