import { describe, expect, it, vi } from "vitest";
import { run } from "../../jobs/run.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { createWorkload, hpaManifest, plane, RUN_RULES, STORE_RULE, scaledObjectManifest } from "./workload.ts";

const always = { schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 6 }] };
const officeHours = { schedules: [{ days: "mon-fri", from: "09:00", to: "18:00", minReplicas: 6 }] };
const MORNING_MS = Date.parse("2026-06-01T09:00:00Z");
const NIGHT_MS = MORNING_MS + 12 * HOUR_MS;
const ticksLater = (count: number) => MORNING_MS + count * 5 * MINUTE_MS;
const managers = (object) => object.metadata.managedFields.map(({ manager }) => manager);

describe.skipIf(!plane)("a pin", () => {
  it("holds against the schedule, then expires", async () => {
    const llama = await createWorkload({ target: always });
    expect((await llama.cli("pin", "2", "--for", "2h", "--reason", "load test")).stdout).toMatch(
      /floor 1 -> 2 \(pinned\).* by system:serviceaccount:.*"load test"/,
    );
    expect(await llama.tick(Date.now() + HOUR_MS)).toMatchObject({ applied: 2, reason: "pinned" });
    expect(await llama.tick(Date.now() + 2 * HOUR_MS)).toMatchObject({
      applied: 6,
      notices: [{ code: "pin-expired" }],
    });
    expect((await llama.object()).metadata.annotations).not.toHaveProperty("forewarm/pin");
  });

  it("holds the floor where it is, until unpinned", async () => {
    const llama = await createWorkload({ target: always, autoscaler: hpaManifest({ minReplicas: 3 }) });
    await llama.cli("pin", "--for", "30m");
    expect((await llama.cli("run")).stdout).toContain("floor 3 (pinned)");
    expect((await llama.cli("unpin")).stdout).toContain("floor 3 -> 6 (schedule)");
    expect((await llama.cli("unpin")).stdout).toContain("There is no pin");
  });

  it("can be set with kubectl, and a mistyped one is reported", async () => {
    const llama = await createWorkload({ target: officeHours });
    await llama.kubectl("annotate", "hpa/llama", 'forewarm/pin={"replicas":99,"until":"2026-06-01T12:00+02:00"}');
    expect(await llama.tick(MORNING_MS)).toMatchObject({ applied: 20, reason: "capped-by-maximum" });
    await llama.kubectl("annotate", "--overwrite", "hpa/llama", "forewarm/pin=9");
    expect(await llama.tick(ticksLater(1))).toMatchObject({
      applied: 6,
      status: "failed",
      notices: [{ code: "bad-pin" }],
    });
    await llama.cli("unpin");
    expect((await llama.object()).metadata.annotations).not.toHaveProperty("forewarm/pin");
  });
});

describe.skipIf(!plane)("beside a deploy tool", () => {
  it("lets a server-side apply through during a raise, and raises again at the next tick", async () => {
    const llama = await createWorkload({ target: officeHours });
    await llama.tick(MORNING_MS);
    expect(managers(await llama.object())).not.toContain("forewarm");
    await llama.deploy(hpaManifest({ minReplicas: 1, maxReplicas: 30 }));
    expect((await llama.object()).spec).toMatchObject({ minReplicas: 1, maxReplicas: 30 });
    expect(await llama.tick(ticksLater(1))).toMatchObject({ applied: 6, notices: [{ code: "reverted" }] });
  });

  it("drops field ownership that a killed run left behind", async () => {
    const llama = await createWorkload({ target: officeHours });
    const { services, targets } = llama.connect();
    const state = { userValue: 1, written: 6, tickMs: MORNING_MS, reverts: 0 };
    const write = async () =>
      services.cluster.write(await services.cluster.read(targets[0]!.object!), { value: 6, state });
    // The HPA controller's status updates can cause a conflict.
    await vi.waitFor(write, { timeout: 30_000 });
    await expect(llama.deploy(hpaManifest())).rejects.toThrow("conflict");
    expect(await llama.tick(ticksLater(1))).toMatchObject({ previous: 6, applied: 6 });
    await expect(llama.deploy(hpaManifest())).resolves.toContain("applied");
  });

  it("backs off as contested after three reverts in a row", async () => {
    const llama = await createWorkload({ target: officeHours });
    for (const count of [0, 1, 2]) {
      expect((await llama.tick(ticksLater(count))).applied).toBe(6);
      await llama.deploy(hpaManifest());
    }
    expect(await llama.tick(ticksLater(3))).toMatchObject({ applied: 1, reason: "contested", status: "failed" });
    expect(await llama.tick(ticksLater(4))).toMatchObject({ applied: 1, reason: "contested" });
    expect((await llama.events()).filter(({ reason }) => reason === "contested")).toHaveLength(1);
  });
});

describe.skipIf(!plane)("letting go", () => {
  it("restore leaves no trace", async () => {
    const llama = await createWorkload({ target: always, autoscaler: hpaManifest({ minReplicas: 2 }) });
    const before = await llama.object();
    await llama.cli("run");
    await llama.cli("pin", "9", "--for", "1h");
    expect(await llama.cli("restore")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("floor 9 -> 2") });
    const after = await llama.object();
    expect(after.spec).toEqual(before.spec);
    expect(JSON.stringify(after.metadata)).not.toContain("forewarm");
    expect((await llama.cli("restore")).stdout).toContain("(unchanged)");
  });

  it("observe releases the floor once, and then only decides", async () => {
    const llama = await createWorkload({ target: officeHours });
    await llama.tick(MORNING_MS);
    expect(await llama.tick(ticksLater(1), { observe: true })).toMatchObject({ floor: 6, previous: 6, applied: 1 });
    expect(JSON.stringify((await llama.object()).metadata)).not.toContain("forewarm");
    expect(await llama.tick(ticksLater(2), { observe: true })).toMatchObject({ floor: 6, previous: 1, applied: 1 });
  });

  it.each([
    ["{", "damaged"],
    ['{"version":2}', "newer Forewarm"],
  ])("never overwrites the unreadable annotation %s", async (text, words) => {
    const autoscaler = hpaManifest({ minReplicas: 4 }, { annotations: { "forewarm/state": text } });
    const llama = await createWorkload({ target: officeHours, autoscaler });
    expect(await llama.tick(MORNING_MS)).toMatchObject({
      reason: "bad-annotation",
      message: expect.stringContaining(words),
    });
    expect((await llama.object()).metadata.annotations["forewarm/state"]).toBe(text);
  });
});

describe.skipIf(!plane)("a ScaledObject", () => {
  it("is raised from an unset minimum, and left unset again", async () => {
    const llama = await createWorkload({ target: officeHours, autoscaler: scaledObjectManifest() });
    await llama.tick(MORNING_MS);
    expect((await llama.object()).spec.minReplicaCount).toBe(6);
    expect(managers(await llama.object())).not.toContain("forewarm");
    expect(await llama.tick(NIGHT_MS)).toMatchObject({ floor: 0, status: "ok" });
    expect((await llama.object()).spec).not.toHaveProperty("minReplicaCount");
  });

  it("is found by restore --all, while the HPA that copies its annotation is passed over", async () => {
    const llama = await createWorkload({
      target: officeHours,
      autoscaler: scaledObjectManifest({ minReplicaCount: 1 }),
    });
    await llama.tick(MORNING_MS);
    const { annotations, uid } = (await llama.object()).metadata;
    const ownerReferences = [
      { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: "llama", uid, controller: true },
    ];
    await llama.deploy(hpaManifest({ minReplicas: 6 }, { annotations, ownerReferences }));

    const refusal = await llama.tick(MORNING_MS, { hpa: `${llama.namespace}/llama`, scaledObject: undefined });
    expect(refusal).toMatchObject({
      reason: "owned-by-controller",
      message: expect.stringContaining(`scaledObject: ${llama.namespace}/llama`),
    });
    const all = await forewarm(["restore", "--all", "--namespace", llama.namespace, "--json"], {
      KUBECONFIG: plane.adminKubeconfig,
    });
    expect(JSON.parse(all.stdout).targets).toMatchObject([{ reason: "restored", previous: 6, applied: 1 }]);
  });

  it.each(["scale-in", "scale-out"])("is still raised while its %s is paused, which is reported", async (direction) => {
    const annotations = { [`autoscaling.keda.sh/paused-${direction}`]: "true" };
    const llama = await createWorkload({ target: officeHours, autoscaler: scaledObjectManifest({}, { annotations }) });
    expect(await llama.tick(MORNING_MS)).toMatchObject({
      applied: 6,
      status: "degraded",
      notices: [{ code: `keda-${direction}-paused` }],
    });
  });

  it("is reported when a failing trigger keeps its workload at zero", async () => {
    const status = { conditions: [{ type: "Ready", status: "False", reason: "TriggerError" }] };
    const llama = await createWorkload({ target: officeHours, autoscaler: { ...scaledObjectManifest(), status } });
    await expect.poll(llama.podCount).toBe(1);
    expect((await llama.tick(MORNING_MS)).reason).toBe("schedule");
    await llama.kubectl("scale", "deployment/llama", "--replicas=0");
    await expect.poll(llama.podCount).toBe(0);
    expect((await llama.tick(MORNING_MS)).reason).toBe("keda-trigger-failing");
  });

  it.each([
    ["keda-paused", {}, { "autoscaling.keda.sh/paused": "true" }],
    ["keda-paused", {}, { "autoscaling.keda.sh/paused-replicas": "0" }],
    ["keda-idle", { idleReplicaCount: 0, minReplicaCount: 1 }, {}],
    ["schedule", {}, { "autoscaling.keda.sh/paused": "false" }],
  ])("reports %s for %j %j", async (reason, spec, annotations) => {
    const llama = await createWorkload({
      target: officeHours,
      autoscaler: scaledObjectManifest(spec, { annotations }),
    });
    expect(await llama.tick(MORNING_MS)).toMatchObject({ reason, status: reason === "schedule" ? "ok" : "failed" });
  });
});

describe.skipIf(!plane)("a target that cannot be served", () => {
  it("is reported when its workload was scaled to zero by hand", async () => {
    const llama = await createWorkload({ target: always });
    await llama.kubectl("scale", "deployment/llama", "--replicas=0");
    await expect.poll(async () => JSON.stringify((await llama.object()).status)).toContain("ScalingDisabled");
    expect(await llama.cli("run")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("scaled-to-zero") });
  });

  it("names the missing permission on a 403, and does not stop the others", async () => {
    const llama = await createWorkload();
    const targets = ["other", "llama"].map((name) => ({ hpa: `${llama.namespace}/${name}`, ...always }));
    const config = scratchFile("forewarm.yaml", JSON.stringify({ targets }));
    const { exitCode, stdout } = await forewarm(["run", "--config", config, "--json"], {
      KUBECONFIG: llama.kubeconfig,
    });
    expect(exitCode).toBe(1);
    expect(JSON.parse(stdout).targets).toMatchObject([
      {
        reason: "forbidden",
        floor: null,
        message: expect.stringContaining('cannot get resource "horizontalpodautoscalers"'),
      },
      { status: "ok", applied: 6 },
    ]);
  });

  it("fails alone, and keeps its floor, when its own settings are wrong", async () => {
    const [broken, sound] = [await createWorkload({ target: always }), await createWorkload({ target: always })];
    await broken.tick(Date.now());
    const events = [{ from: "2027-03-02", to: "2027-03-01 09:00", minReplicas: 2 }];
    const targets = [
      { name: "broken", hpa: `${broken.namespace}/llama`, events },
      { hpa: `${sound.namespace}/llama`, ...always },
    ];
    const config = scratchFile("forewarm.yaml", JSON.stringify({ storeNamespace: sound.namespace, targets }));
    const { exitCode, stdout } = await forewarm(["run", "--config", config, "--json"], {
      KUBECONFIG: plane.adminKubeconfig,
    });
    expect(JSON.parse(stdout).targets).toMatchObject([
      { reason: "bad-config", message: expect.stringContaining("events[0].to") },
      { applied: 6 },
    ]);
    expect([exitCode, await broken.floor()]).toEqual([1, 6]);
  });

  it("is reported as not found", async () => {
    const llama = await createWorkload({ target: always });
    const { services, targets } = llama.connect({ scaledObject: `${llama.namespace}/llama`, hpa: undefined });
    expect(await run(services, targets, MORNING_MS)).toMatchObject([{ reason: "not-found" }]);
  });

  it("still gets its floor when Events are forbidden", async () => {
    const llama = await createWorkload({ target: always, rules: [...RUN_RULES.toSpliced(2, 1), STORE_RULE] });
    expect(await llama.tick(MORNING_MS)).toMatchObject({ applied: 6, notices: [{ code: "bookkeeping-failed" }] });
  });
});
