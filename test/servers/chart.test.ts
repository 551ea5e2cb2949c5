import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { alignDown, DAY_MS, HOUR_MS } from "../../src/time.ts";
import { apply } from "../stack/control-plane.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { ROOT, scratchFile } from "../support/cli.ts";
import { requestCounters } from "../support/traffic.ts";
import { CHART, helm, restrictedNamespace } from "./helm.ts";
import { createWorkload, hpaManifest, plane, scaledObjectManifest } from "./workload.ts";

const image = { repository: "registry.example.com/forewarm" };
const schedules = [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 6 }];
const example = (name: string) => readFileSync(join(ROOT, "deploy/examples", name), "utf8");

describe.skipIf(!plane)("the chart", () => {
  it("does the whole job with its own account, patches nothing else, and leaves no floor raised", async () => {
    const traffic = generateTraffic({
      startMs: alignDown(Date.now(), HOUR_MS) - 2 * DAY_MS,
      days: 2.1,
      shape: () => 13,
      noise: 0.01,
    });
    const prometheus = await startPrometheus(requestCounters(traffic, { model_name: "llama" }));
    onTestFinished(() => prometheus.stop());
    const [busy, dropped] = [await createWorkload(), await createWorkload({ autoscaler: scaledObjectManifest() })];
    const own = await restrictedNamespace(`${busy.namespace}-forewarm`);
    const kept = { name: "busy", hpa: `${busy.namespace}/llama`, model: "llama", capacity: 4 };
    const valuesFor = (...targets: object[]) => ({
      image,
      secretName: "slack",
      config: { prometheus: { url: prometheus.url }, interval: "15m", timezone: "Asia/Tokyo", targets },
    });
    const tick = async () => own.runPod((await own.get("cronjob", "forewarm")).spec.jobTemplate.spec.template.spec);
    const isSuspended = async () => (await own.get("cronjob", "forewarm")).spec.suspend;

    expect(
      await own.helm(
        ["install", "forewarm", CHART],
        valuesFor(kept, { scaledObject: `${dropped.namespace}/llama`, schedules }),
      ),
    ).toMatchObject({ exitCode: 0 });
    expect((await own.get("cronjobs")).items).toMatchObject([
      { spec: { schedule: "*/15 * * * *", concurrencyPolicy: "Forbid" } },
      { spec: { schedule: "0 7 * * *", timeZone: "Asia/Tokyo" } },
    ]);
    const { stdout, exitCode } = await tick();
    expect([exitCode, await busy.floor(), (await dropped.object()).spec.minReplicaCount]).toEqual([0, 4, 6]);
    expect(stdout).not.toMatch(/Cannot|DEGRADED/);
    expect((await own.get("configmap", `forewarm.hpa.${busy.namespace}.llama`)).data.version).toBe("2");
    const report = await own.runPod((await own.get("cronjob", "forewarm-report")).spec.jobTemplate.spec.template.spec);
    expect(report.stdout).toContain("Yesterday");

    for (const place of [busy, own]) {
      const granted = await place.kubectl(
        "auth",
        "can-i",
        "--list",
        "--no-headers",
        "--as",
        `system:serviceaccount:${busy.namespace}-forewarm:forewarm`,
      );
      const writes = granted
        .split("\n")
        .filter((line) => /patch|update|delete|\*\]$/.test(line.replace(/.*\[(?=[^[]*$)/, "")));
      expect(writes).not.toEqual([]);
      expect(
        writes.filter(
          (line) => !/^(horizontalpodautoscalers\S* +\[\] +\[llama\]|configmaps +\[\] +\[forewarm\.)/.test(line),
        ),
      ).toEqual([]);
    }

    const mistyped = await own.helm(["upgrade", "forewarm", CHART], valuesFor({ ...kept, coldStart: "12 minuets" }));
    expect(mistyped).toMatchObject({ exitCode: 1, hookLog: expect.stringContaining("targets[0].coldStart") });
    // An upgrade that fails after its hook leaves the ticks running, without the target that was released.
    const halfway = await own.helm(["upgrade", "forewarm", CHART], valuesFor(kept, { hpa: "no-such-namespace/other" }));
    expect(halfway).toMatchObject({ exitCode: 1, hookLog: expect.stringContaining("floor 6 -> 0") });
    expect(await isSuspended()).toBe(false);
    expect(
      await own.helm(["upgrade", "forewarm", CHART], { ...valuesFor(kept), release: { force: true } }),
    ).toMatchObject({ exitCode: 0 });
    await own.kubectl("patch", "configmap", "forewarm", "-p", '{"data":{"forceRelease":"false"}}');
    expect((await tick()).exitCode).toBe(0);

    expect([(await dropped.object()).spec.minReplicaCount, await busy.floor(), await isSuspended()]).toEqual([
      undefined,
      4,
      false,
    ]);

    const declined = await own.helm(["uninstall", "forewarm"]);
    expect(declined).toMatchObject({ exitCode: 1, hookLog: expect.stringContaining("The load needs 4 replicas") });
    expect([await busy.floor(), await isSuspended()]).toEqual([4, false]);
    await own.kubectl("patch", "configmap", "forewarm", "-p", '{"data":{"forceRelease":"true"}}');
    expect(await own.helm(["uninstall", "forewarm"])).toMatchObject({ exitCode: 0 });
    expect([await busy.floor(), (await own.get("cronjobs")).items]).toEqual([1, []]);
  });

  it("recovers from a mistyped first install, and drops a target that is out of reach once forced", async () => {
    const llama = await createWorkload();
    const own = await restrictedNamespace(`${llama.namespace}-forewarm`);
    const deploy = (targets: object[], force = false) =>
      own.helm(["upgrade", "--install", "forewarm", CHART], { image, release: { force }, config: { targets } });
    const hpa = `${llama.namespace}/llama`;
    expect(await deploy([{ hpa, coldStart: "12 minuets" }])).toMatchObject({
      exitCode: 1,
      hookLog: expect.stringContaining("targets[0].coldStart"),
    });
    expect(await deploy([{ hpa, coldStart: "12m" }])).toMatchObject({ exitCode: 0 });
    await llama.kubectl("delete", "rolebindings", "--all");
    expect(await deploy([])).toMatchObject({
      exitCode: 1,
      hookLog: expect.stringContaining("If its namespace is gone"),
    });
    expect(await deploy([], true)).toMatchObject({ exitCode: 0 });
  });

  it("runs workers under restricted Pod Security, and stops them before it restores", async () => {
    const llama = await createWorkload({ target: { schedules } });
    const own = await restrictedNamespace(`${llama.namespace}-forewarm`);
    await expect(own.admit({ containers: [{ name: "plain", image: "plain" }] })).rejects.toThrow("PodSecurity");
    const values = {
      image,
      mode: "worker",
      secretName: "redis",
      config: { targets: [{ hpa: `${llama.namespace}/llama`, schedules }] },
    };
    expect(await own.helm(["install", "forewarm", CHART], values)).toMatchObject({ exitCode: 0 });
    await expect.poll(async () => (await own.get("pods")).items).toHaveLength(2);
    const { spec } = (await own.get("deployment", "forewarm")).spec.template;
    await own.runPod({
      ...spec,
      containers: [{ ...spec.containers[0], args: ["run", ...spec.containers[0].args.slice(1)] }],
    });
    expect(await own.helm(["uninstall", "forewarm"])).toMatchObject({
      exitCode: 0,
      hookLog: expect.stringContaining("floor 6 -> 1"),
    });
  });

  it("discovers annotated autoscalers with its own account, and releases them on opting out and on uninstall", async () => {
    const team = await createWorkload();
    const own = await restrictedNamespace(`${team.namespace}-forewarm`);
    const traffic = generateTraffic({
      startMs: alignDown(Date.now(), HOUR_MS) - DAY_MS,
      days: 1.1,
      shape: () => 2,
      noise: 0,
    });
    const prometheus = await startPrometheus([
      ...requestCounters(traffic, { model_name: "llama", namespace: team.namespace }),
      ...requestCounters(
        { ...traffic, rates: traffic.rates.map(() => 90) },
        { model_name: "llama", namespace: "other" },
      ),
    ]);
    onTestFinished(() => prometheus.stop());
    const config = { prometheus: { url: prometheus.url }, discover: [{ namespace: team.namespace, maxFloor: 8 }] };
    expect(await own.helm(["install", "forewarm", CHART], { image, config })).toMatchObject({ exitCode: 0 });
    const tick = async () => own.runPod((await own.get("cronjob", "forewarm")).spec.jobTemplate.spec.template.spec);
    const optIn = (settings: object) =>
      team.kubectl("annotate", "--overwrite", "hpa/llama", `forewarm/target=${JSON.stringify(settings)}`);

    await optIn({ capacity: 0.6 });
    await team.deploy(scaledObjectManifest({}, { name: "typo", annotations: { "forewarm/target": "maxFlor: 3" } }));
    expect(await tick()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("llama: floor 1 -> 4") });
    expect(await team.events()).toContainEqual(
      expect.objectContaining({
        reason: "bad-config",
        involvedObject: expect.objectContaining({ name: "typo" }),
        message: expect.stringContaining('did you mean "maxFloor"'),
      }),
    );
    const mayList = (namespace: string) =>
      team
        .kubectl(
          "auth",
          "can-i",
          "list",
          "hpa",
          "-n",
          namespace,
          "--as",
          `system:serviceaccount:${team.namespace}-forewarm:forewarm`,
        )
        .catch(() => "no");
    expect([await mayList(team.namespace), await mayList("default")]).toEqual(["yes", "no"]);

    // The load needs four replicas, so the floor is released only once the HPA's own metric keeps them.
    await team.kubectl("annotate", "hpa/llama", "forewarm/target-");
    expect((await tick()).stdout).toContain("release-waiting");
    team.setWaiting(50);
    await expect
      .poll(async () => (await team.object()).status)
      .toMatchObject({ currentReplicas: 5, desiredReplicas: 5 });
    await tick();
    expect([await team.floor(), JSON.stringify(await team.object())]).toEqual([
      1,
      expect.not.stringContaining("forewarm"),
    ]);

    await optIn({ capacity: 4, schedules });
    await tick();
    expect(await own.helm(["uninstall", "forewarm"])).toMatchObject({
      exitCode: 0,
      hookLog: expect.stringContaining("floor 6 -> 1"),
    });
  });

  it("lets Helm 4 upgrade the user's own HPA during a raise", async () => {
    const llama = await createWorkload({ target: { schedules } });
    const folder = dirname(scratchFile("Chart.yaml", "{ apiVersion: v2, name: llama, version: 1.0.0 }"));
    mkdirSync(join(folder, "templates"));
    const deploy = (maxReplicas: number) => {
      writeFileSync(join(folder, "templates/hpa.yaml"), JSON.stringify(hpaManifest({ maxReplicas })));
      return helm(["upgrade", "--install", "llama", folder, "--namespace", llama.namespace]);
    };
    await llama.kubectl("delete", "hpa", "llama");
    await deploy(20);
    expect((await llama.tick(Date.now())).applied).toBe(6);
    expect(await deploy(30)).toMatchObject({ exitCode: 0 });
    expect((await llama.object()).spec.maxReplicas).toBe(30);
  });

  it("checks its config with the program's own schema", async () => {
    await execa(process.execPath, [join(ROOT, "scripts/schemas.mjs"), "--check"]);
    const render = (target: object) =>
      helm(["template", CHART], { image, config: { targets: [{ hpa: "a/b", ...target }] } });
    expect(await render({ model: ["old", "new"], holidays: "2027-12-25", observe: true })).toMatchObject({
      exitCode: 0,
    });
    expect(await render({ capcity: 4 })).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("capcity") });
    for (const [timezone, exitCode] of Object.entries({
      "europe/berlin": 1,
      "US/Pacific": 0,
      "America/Port-au-Prince": 0,
    })) {
      expect(
        await helm(["template", CHART], { image, secretName: "slack", config: { timezone, targets: [] } }),
      ).toMatchObject({ exitCode });
    }
  });

  it("comes with examples and monitoring that the API server and Helm accept", async () => {
    const monitoring = { podMonitor: true, rules: true, dashboard: true };
    const { stdout } = await helm(["template", CHART], {
      ...parse(example("values.yaml")),
      mode: "worker",
      monitoring,
    });
    expect(parseAllDocuments(stdout).map((document) => document.get("kind"))).toEqual(
      expect.arrayContaining(["PodMonitor", "PrometheusRule"]),
    );
    await apply(plane, [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "inference" } }]);
    for (const name of ["vllm.yaml", "hpa.yaml", "keda.yaml", "floor-as-metric.yaml"]) {
      const manifests = parseAllDocuments(example(name)).map((document) => document.toJS());
      expect(await apply(plane, manifests, "--dry-run=server", "--force-conflicts")).toContain(
        "llama serverside-applied",
      );
    }
  });
});
