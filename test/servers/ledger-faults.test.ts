import { describe, expect, it, vi } from "vitest";
import { connectKubernetes } from "../../src/kubernetes/api.ts";
import { configMapStore } from "../../src/kubernetes/config-maps.ts";
import { noteAlerts, postAlerts } from "../../src/notify/alerts.ts";
import { CLAIM_TIMEOUT_MS } from "../../src/notify/claim.ts";
import { postReport } from "../../src/notify/daily-report.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { serve } from "../support/http.ts";
import { morningReport } from "../support/reports.ts";
import { startSlack } from "../support/slack.ts";
import { apiProxy, type Fault } from "./api-proxy.ts";
import { createWorkload, hpaManifest, plane } from "./workload.ts";

const NOW_MS = Date.parse("2027-01-04T08:45Z");
const always = { schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 6 }] };
const report = await morningReport();

/** The real ledger, reached directly or through a proxy where `meddle` decides what happens to each request. */
async function setUp(meddle: (method: string) => Fault | "a lost reply" | undefined) {
  const llama = await createWorkload({ target: always, autoscaler: hpaManifest({ maxReplicas: 4 }) });
  const { services, targets } = llama.connect();
  const result = await llama.tick(NOW_MS);
  const { messages, webhookUrl } = await startSlack();
  const slack = connectSlack({ webhookUrl });
  const kubeconfig = await apiProxy(llama.kubeconfig, ({ method, socket }) => {
    const fault = meddle(method!);
    if (fault !== "a lost reply") return fault;
    // The request takes effect, and the connection closes in place of the reply.
    socket.write = () => !socket.destroy();
    return undefined;
  });
  vi.stubEnv("KUBECONFIG", kubeconfig);
  const { store } = services;
  const notify = {
    async alert(through, laterMs = 0, results = [result]) {
      await noteAlerts(through, targets, results, NOW_MS + laterMs);
      await postAlerts({ store: through, slack });
    },
    report: (through) => postReport({ store: through, slack }, [report], { date: "2027-01-04", claimTimeoutMs: 1 }),
  };
  async function reset() {
    messages.length = 0;
    await store.write(await store.read("forewarm.notifications"), { text: {}, binary: {} });
  }
  return { store, proxied: configMapStore(connectKubernetes(), llama.namespace), result, messages, notify, reset };
}

describe.skipIf(!plane).each(["alert", "report"] as const)("the %s is posted exactly once", (kind) => {
  // The client tries a request three times, so three faults in a row fail it.
  it.each([
    ["a lost reply", 1],
    ["a lost reply", 3],
    ["refuse", 3],
    [409, 1],
    [500, 1],
  ] as const)("if any ledger request meets %s %i times", async (fault, times) => {
    let [count, brokenAt] = [0, Infinity];
    const { store, proxied, messages, notify, reset } = await setUp(() =>
      ++count >= brokenAt && count < brokenAt + times ? fault : undefined,
    );
    await notify[kind](proxied);
    const requests = count;
    expect(requests).toBeGreaterThanOrEqual(4);
    for (brokenAt = 1; brokenAt <= requests; brokenAt++) {
      await reset();
      count = 0;
      const isSaidToBePosted = await notify[kind](proxied).then(Boolean, () => false);
      expect(messages.length).toBeGreaterThanOrEqual(Number(isSaidToBePosted));
      for (const laterMs of [0, CLAIM_TIMEOUT_MS]) await notify[kind](store, laterMs);
      expect([brokenAt, messages.length]).toEqual([brokenAt, 1]);
    }
  });

  it("by the same run if the reply to every write is lost", async () => {
    const { proxied, messages, notify } = await setUp((method) => (method === "PATCH" ? "a lost reply" : undefined));
    await notify[kind](proxied);
    expect(messages).toHaveLength(1);
  });

  it("by a later run if the API server goes away as the claim is written", async () => {
    let writesLeft = kind === "alert" ? 2 : 1;
    const { store, proxied, messages, notify } = await setUp((method) =>
      writesLeft === 0 ? "refuse" : method === "PATCH" && --writesLeft === 0 ? "a lost reply" : undefined,
    );
    await expect(notify[kind](proxied)).rejects.toMatchObject({ code: "cluster-unavailable" });
    expect(messages).toEqual([]);
    for (const laterMs of [0, CLAIM_TIMEOUT_MS, 2 * CLAIM_TIMEOUT_MS]) await notify[kind](store, laterMs);
    expect(messages).toHaveLength(1);
  });
});

describe.skipIf(!plane)("notifications", () => {
  it("queue a one-off alert once when the write's reply is lost", async () => {
    let count = 0;
    const { proxied, result, messages, notify } = await setUp(() => (++count === 2 ? "a lost reply" : undefined));
    await notify.alert(proxied, 0, [{ ...result, notices: [{ code: "pin-expired", message: "It ended at noon." }] }]);
    expect(messages.join().match(/It ended at noon/g)).toHaveLength(1);
  });

  it("and logs hold no credentials that the Pushgateway or Slack echoed", async () => {
    const llama = await createWorkload({ target: always, autoscaler: hpaManifest({ maxReplicas: 4 }) });
    const echo = await serve(({ headers: { authorization }, url }, response) =>
      response
        .writeHead(401)
        .end(authorization ? `${authorization} is ${atob(authorization.slice(6))}` : url!.slice(1)),
    );
    llama.environment.PUSHGATEWAY_URL = echo.replace("//", "//pusher:open%20sesame@");
    llama.environment.SLACK_WEBHOOK_URL = `${echo}/the_webhook_secret`;
    const { stdout, stderr } = await llama.cli("run");
    expect(stderr).toMatch(/Slack answered 401 \(\[redacted\]\)/);
    expect(stderr).toMatch(/401, Basic \[redacted\]=* is \[redacted\]/);
    expect(stdout + stderr).not.toMatch(/sesame|webhook_secret/);
  });
});
