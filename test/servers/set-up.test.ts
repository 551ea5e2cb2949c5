import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { doctor } from "../../jobs/doctor.ts";
import { parseConfig } from "../../src/config/load.ts";
import { createInspector } from "../../src/kubernetes/inspect.ts";
import { alignDown, DAY_MS, HOUR_MS } from "../../src/time.ts";
import { apply } from "../stack/control-plane.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { serve } from "../support/http.ts";
import { relabelled, scrapedEngine } from "../support/traffic.ts";
import { createVllmFleet, QUEUE_HPA } from "../support/vllm-fleet.ts";
import {
  createWorkload,
  DEPLOYMENT,
  hpaManifest,
  plane,
  RUN_RULES,
  scaledObjectManifest,
  STORE_RULE,
} from "./workload.ts";

const NOW_MS = alignDown(Date.now(), HOUR_MS);
const MODEL = "meta-llama/Llama-3.3-70B";

function scraped(model: string, days: number, generated = 300) {
  const recipe = {
    model,
    startMs: NOW_MS - days * DAY_MS,
    tokensPerReplica: 2000,
    hpa: QUEUE_HPA,
    mix: () => ({ prompt: 1000, generated }),
  };
  // The daily peak ended five hours ago, whenever the test runs.
  const hoursAgo = (hour: number) => (new Date(NOW_MS).getUTCHours() - hour + 24) % 24;
  const demand = (hour: number) => ((hoursAgo(hour) > 5 && hoursAgo(hour) <= 7 ? 10 : 1) * 300) / generated;
  return createVllmFleet({ ...recipe, demand }).run(days * DAY_MS + 2 * HOUR_MS).series;
}

const swapped = (model_name: string, fromDaysAgo: number, toDaysAgo: number) =>
  scrapedEngine({
    labels: { model_name, namespace: "inference", pod: "swapped-0" },
    fromMs: NOW_MS - fromDaysAgo * DAY_MS,
    toMs: NOW_MS - toDaysAgo * DAY_MS,
    rps: 4,
  });

describe.skipIf(!plane)("setting up", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  beforeAll(async () => {
    const onRay = scraped("on-ray", 1).map((series) => ({
      ...series,
      name: series.name.replace("vllm:", "ray_vllm_"),
    }));
    const onePod = (model: string) => scraped(model, 1).filter(({ labels }) => labels.pod === "llama-0");
    prometheus = await startPrometheus([
      ...scraped(MODEL, 8),
      ...scraped("wordy", 1, 6000),
      ...onRay,
      ...swapped("before-swap", 4, 3),
      ...swapped("after-swap", 0.1, -0.1),
      ...relabelled(onePod("by-arguments"), { pod: "" }),
      ...relabelled(onePod("staged"), { namespace: "staging" }),
    ]);
  });
  afterAll(() => prometheus.stop());

  async function examine({ target = {}, before = async (_llama) => {}, ...setup } = {}, nowMs = NOW_MS) {
    const llama = await createWorkload({
      prometheusUrl: prometheus.url,
      target: { model: MODEL, ...target },
      ...setup,
    });
    await before(llama);
    const { api, services, targets } = llama.connect();
    const [diagnosis] = await doctor(
      { ...services, inspector: async () => createInspector(api, llama.namespace) },
      targets,
      nowMs,
    );
    return diagnosis!.findings.filter(({ level }) => level !== "ok");
  }
  const marked = (metadata: object) => ({ autoscaler: hpaManifest({}, metadata) });
  const cpu = { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 60 } } };
  const hpaFails = (llama) =>
    expect.poll(async () => JSON.stringify((await llama.object()).status)).toContain("FailedGet");

  it("doctor passes a sound target that has only hpa and model, and shows the next windows in local time", async () => {
    const schedules = [{ days: "daily", from: "09:00", to: "18:00", minReplicas: 2, timezone: "Asia/Tokyo" }];
    const llama = await createWorkload({ prometheusUrl: prometheus.url, target: { model: MODEL, schedules } });
    const { stdout, exitCode } = await llama.cli("doctor");
    expect(stdout).not.toMatch(/WARN|FAIL/);
    expect(stdout).toMatch(
      /history for 8 days.*Capacity is [23](\.\d+)? req.*Cold start is the default.*09:00 to \w+ 18:00 \(Asia\/Tokyo\)/s,
    );
    expect(exitCode).toBe(0);
  });

  it.each([
    ["wrong-model", { target: { model: "Llama-3.3-70b" } }, `Did you mean "${MODEL}"?`],
    ["wrong-prefix", { target: { model: "on-ray" } }, 'metricPrefix: "ray_vllm_"'],
    ["wrong-labels", { target: { labels: { namespace: "elsewhere" } } }, "Correct labels"],
    ["wrong-namespace", { target: { model: "staged" } }, "labels: { namespace: staging }"],
    ["short-history", { target: { model: "wordy" } }, "history for 24 hours"],
    ["short-grace-period", { target: { model: "wordy" } }, "terminationGracePeriodSeconds"],
    ["missing-permission", { rules: [{ ...RUN_RULES[0], verbs: ["get"] }] }, "may not patch horizontalpodautoscalers"],
    ["missing-permission", { rules: [...RUN_RULES.toSpliced(2, 1), STORE_RULE] }, "may not create events"],
    ["missing-permission", { rules: RUN_RULES }, "may not create configmaps"],
    ["pods-not-read", { rules: RUN_RULES.slice(0, 4) }, 'cannot list resource "pods"'],
    ["forbidden", { rules: [] }, "Grant that"],
    ["keda-idle", { autoscaler: scaledObjectManifest({ idleReplicaCount: 0, minReplicaCount: 1 }) }, "Remove it"],
    [
      "keda-paused",
      { autoscaler: scaledObjectManifest({}, { annotations: { "autoscaling.keda.sh/paused": "true" } }) },
      "Remove",
    ],
    ["hpa-no-load-metric", { autoscaler: scaledObjectManifest({ triggers: [{ type: "cron" }] }) }, "no load metric"],
    [
      "schedule-below-resting",
      { target: { minReplicas: 4, schedules: [{ days: "daily", from: "22:00", to: "06:00", minReplicas: 1 }] } },
      "has no effect",
    ],
    ["hpa-on-cpu", { autoscaler: scaledObjectManifest({ triggers: [{ type: "cpu" }] }) }, "waiting requests"],
    ["hpa-metric-unreadable", { autoscaler: hpaManifest({ metrics: [cpu] }), before: hpaFails }, "metrics adapter"],
    ["capped-by-maximum", { autoscaler: hpaManifest({ maxReplicas: 2 }) }, "maximum allows only 2"],
    ["deployed-by-helm", marked({ annotations: { "meta.helm.sh/release-name": "llama" } }), "Leave minReplicas out"],
  ])("doctor finds %s (case %#)", async (code, setup, words) => {
    expect(await examine(setup)).toContainEqual(
      expect.objectContaining({ code, message: expect.stringContaining(words) }),
    );
  });

  it("doctor finds an object that another controller owns", async () => {
    const before = async (llama) => {
      const { uid } = (await llama.get("deployment", "llama")).metadata;
      await llama.deploy(
        hpaManifest(
          {},
          { ownerReferences: [{ apiVersion: "apps/v1", kind: "Deployment", name: "llama", uid, controller: true }] },
        ),
      );
    };
    expect(await examine({ before })).toMatchObject([{ code: "owned-by-controller", level: "failure" }]);
  });

  it("doctor finds Prometheus down, or scraping nothing", async () => {
    const prometheusUrl = await serve((request) => request.socket.destroy());
    expect(await examine({ prometheusUrl })).toMatchObject([{ code: "prometheus-unavailable" }]);
    expect(await examine({}, NOW_MS - 100 * DAY_MS)).toMatchObject([{ code: "no-series" }, { code: "not-scraped" }]);
  });

  it.each([
    [
      "argocd.argoproj.io/instance",
      {
        ignoreDifferences: [{ jsonPointers: ["/spec/minReplicas"] }],
        syncPolicy: { syncOptions: ["RespectIgnoreDifferences=true"] },
      },
    ],
    ["kustomize.toolkit.fluxcd.io/name", { ignore: [{ paths: ["/spec/minReplicas"], target: { name: "llama" } }] }],
    ["helm.toolkit.fluxcd.io/name", { driftDetection: { ignore: [{ paths: ["/spec/minReplicas"] }] } }],
  ])(
    "doctor prints the ignore rule for an object marked %s, unless its manifest leaves the minimum out",
    async (label, spec) => {
      const labels = { [label]: "inference" };
      expect(parse((await examine(marked({ labels })))[0].snippet)).toMatchObject({ spec });
      expect(await examine({ autoscaler: hpaManifest({ minReplicas: undefined }, { labels }) })).toEqual([]);
    },
  );

  it("init pairs autoscalers with models, in a config that doctor accepts", async () => {
    const llama = await createWorkload();
    const serving = (name: string, args: string[]) => {
      const deployment = structuredClone(DEPLOYMENT);
      deployment.spec.template.spec.containers[0]!.args = args;
      return [
        { ...deployment, metadata: { name, namespace: "inference" }, spec: { ...deployment.spec, replicas: 0 } },
        scaledObjectManifest(
          { scaleTargetRef: { name }, minReplicaCount: 2, triggers: [{ type: "prometheus" }] },
          { name, namespace: "inference" },
        ),
      ];
    };
    const items = [
      ...serving("llama", []),
      ...serving("qwen", ["--served-model-name=by-arguments"]),
      ...serving("whisper", []),
      ...serving("swapped", []),
      scaledObjectManifest({}, { name: "damaged", namespace: "inference", annotations: { "forewarm/state": "{" } }),
    ];
    await apply(plane, [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "inference" } }, ...items]);
    const admin = { KUBECONFIG: plane.adminKubeconfig, TZ: "Europe/Berlin" };

    const { stdout } = await forewarm(["init", "--prometheus", prometheus.url, "--namespace", "inference"], admin);
    expect(parseConfig(stdout, "draft").targets).toMatchObject([
      {
        name: "llama",
        observe: true,
        minReplicas: 2,
        timezone: "Europe/Berlin",
        demand: { models: expect.arrayContaining([MODEL]) },
      },
      { name: "qwen", observe: true, demand: { models: ["by-arguments"] } },
      { name: "swapped", demand: { models: ["before-swap", "after-swap"] } },
    ]);
    expect(stdout).toMatch(/# ScaledObject inference\/damaged was left out.*forewarm\/state/);
    expect(stdout).toContain("# No model was found for ScaledObject inference/whisper.");
    expect(
      (await forewarm(["doctor", "--config", scratchFile("forewarm.yaml", stdout), "--target", "qwen"], admin))
        .exitCode,
    ).toBe(0);

    const elsewhere = await forewarm(["init", "--prometheus", prometheus.url, "--namespace", llama.namespace], admin);
    expect(elsewhere.stdout).toContain('# No autoscaler was found for the model "staged".');
  });

  it("backtest replays Prometheus's history against a model of the real HPA", async () => {
    const llama = await createWorkload({ prometheusUrl: prometheus.url, target: { model: MODEL } });
    const [result] = JSON.parse((await llama.cli("backtest", "--json")).stdout).targets;
    expect(result).toMatchObject({ hpa: { kind: "queue", scaleDownSeconds: 0 }, notices: [] });
    const { present } = result.policies.find(({ policy }) => policy === "forewarm");
    expect(present.gpuHours).toBe(2 * present.replicaHours);
    expect(present.unserved).toBeLessThan(result.policies[0].present.unserved / 3);
  });
});
