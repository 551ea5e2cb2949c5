import { describe, expect, it, vi } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { pin } from "../../jobs/pin.ts";
import { plan } from "../../jobs/plan.ts";
import { restore } from "../../jobs/restore.ts";
import { run } from "../../jobs/run.ts";
import { floorPathOf } from "../../src/autoscalers/kinds.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { kubectl } from "../stack/control-plane.ts";
import { forewarm } from "../support/cli.ts";
import {
  codesOf,
  connectAs,
  createWorkload,
  DEPLOYMENT,
  hpaManifest,
  plane,
  RUN_RULES,
  scaledObjectManifest,
} from "./workload.ts";

const target = { schedules: [{ days: "mon-fri", from: "09:00", to: "18:00", minReplicas: 12 }] };
const MORNING_MS = Date.parse("2026-06-01T09:00:00Z");
const NIGHT_MS = MORNING_MS + 12 * HOUR_MS;
const ticksLater = (count: number) => MORNING_MS + count * 5 * MINUTE_MS;

const object = (apiVersion: string, kind: string, spec: object, annotations = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "llama", annotations },
  spec,
});
const inferenceService = (predictor: object, annotations = {}) =>
  object(
    "serving.kserve.io/v1beta1",
    "InferenceService",
    { predictor: { maxReplicas: 20, model: { storageUri: "pvc://llama" }, ...predictor } },
    { "serving.kserve.io/deploymentMode": "Standard", ...annotations },
  );
const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "llama" };

/** Each kind's manifest for a minimum, which may be left out, and the name of its Deployment. */
const KINDS = {
  HorizontalPodAutoscaler: [(minReplicas) => hpaManifest({ minReplicas }), "llama"],
  ScaledObject: [(minReplicaCount) => scaledObjectManifest({ minReplicaCount }), "llama"],
  InferenceService: [(minReplicas) => inferenceService({ minReplicas }), "llama-predictor"],
  LLMInferenceService: [
    (minReplicas) =>
      object("serving.kserve.io/v1alpha2", "LLMInferenceService", {
        scaling: { minReplicas, maxReplicas: 20, wva: { hpa: {} } },
      }),
    "llama-kserve",
  ],
  PodAutoscaler: [
    (minReplicas) =>
      object("autoscaling.aibrix.ai/v1alpha1", "PodAutoscaler", {
        scaleTargetRef,
        minReplicas,
        maxReplicas: 20,
        scalingStrategy: "KPA",
      }),
    "llama",
  ],
};

describe.skipIf(!plane).each(Object.entries(KINDS))("a %s", (kind, [manifest, deployment]) => {
  async function create(minimum?: number) {
    const llama = await createWorkload({ target, autoscaler: manifest(minimum) });
    if (deployment !== "llama") await llama.deploy({ ...DEPLOYMENT, metadata: { name: deployment } });
    await expect.poll(llama.podCount).toBeGreaterThan(0);
    const floor = async () => floorPathOf({ kind }).reduce((node, key) => node[key], await llama.object());
    return { ...llama, floor };
  }

  it("has nothing but its floor changed by a raise and a pin, and restore leaves no trace", async () => {
    const llama = await create();
    const before = await llama.object();
    const { services, targets } = llama.connect();
    expect(await llama.tick(MORNING_MS)).toMatchObject({ applied: 12, notices: [] });
    await pin(services, targets, { replicas: 14, lengthMs: HOUR_MS }, MORNING_MS);
    expect(await llama.tick(ticksLater(1))).toMatchObject({ applied: 14, reason: "pinned" });
    const raised = await llama.object();
    expect(raised.spec).toMatchObject(manifest(14).spec);
    const added = Object.keys(raised.metadata.annotations).filter(
      (key) => !(key in (before.metadata.annotations ?? {})),
    );
    expect(added).toEqual(kind === "InferenceService" ? [] : ["forewarm/pin", "forewarm/state"]);

    const all = await forewarm(["restore", "--all", "--namespace", llama.namespace], {
      KUBECONFIG: plane.adminKubeconfig,
    });
    expect(all.stdout).toContain("floor 14 -> ");
    const after = await llama.object();
    expect(after.spec).toEqual(before.spec);
    expect(JSON.stringify(after.metadata)).not.toContain("forewarm");
    expect(await restore(services, targets, { force: false }, MORNING_MS)).toMatchObject([{ reason: "unchanged" }]);
  });

  it("follows the user's value through a revert, a hand edit, and a deploy of the raised value itself", async () => {
    const llama = await create(2);
    await llama.tick(MORNING_MS);
    await llama.deploy(manifest(2));
    expect(await llama.tick(ticksLater(1))).toMatchObject({
      previous: 2,
      applied: 12,
      notices: [{ code: "reverted" }],
    });
    await llama.deploy(manifest(3));
    expect(await llama.tick(ticksLater(2))).toMatchObject({ applied: 12, userValue: 3 });
    expect((await llama.tick(NIGHT_MS)).applied).toBe(3);
    await llama.tick(MORNING_MS + 24 * HOUR_MS);
    await llama.deploy(manifest(12));
    expect(await llama.tick(NIGHT_MS + 24 * HOUR_MS)).toMatchObject({
      applied: 12,
      notices: [{ code: "resting-raised" }],
    });
  });

  it("belongs to one install, until that one stops", async () => {
    const llama = await create(2);
    const { targets } = llama.connect();
    const admin = connectAs(plane.adminKubeconfig);
    const second = liveServices({ storeNamespace: "default" }, async () => admin);
    const secondTick = async (nowMs: number, changes: object) =>
      (await run(second, [{ ...targets[0], schedules: [], ...changes }], nowMs))[0];

    await llama.tick(MORNING_MS);
    expect(await secondTick(ticksLater(1), { observe: true })).toMatchObject({
      applied: 12,
      status: "ok",
      notices: [{ code: "read-only" }],
    });
    expect(await secondTick(ticksLater(1), {})).toMatchObject({ applied: 12, reason: "owned-by-other-install" });
    await llama.tick(MORNING_MS + 1.5 * HOUR_MS);
    expect((await secondTick(MORNING_MS + 3 * HOUR_MS, {})).applied).toBe(12);
    expect(await secondTick(MORNING_MS + 3.5 * HOUR_MS, { minReplicas: 5 })).toMatchObject({
      applied: 5,
      userValue: 2,
    });
    expect(await secondTick(MORNING_MS + 4 * HOUR_MS, {})).toMatchObject({ applied: 2, status: "ok" });
  });
});

describe.skipIf(!plane)("the user's value survives", () => {
  const annotated = hpaManifest({ minReplicas: undefined }, { annotations: { team: "search" } });
  const plain = hpaManifest({ minReplicas: undefined });
  const send = (llama, words: string, manifest: object) =>
    kubectl(plane, ["-n", llama.namespace, ...words.split(" "), "-f", "-"], manifest);

  it("a server-side apply that drops the manifest's last annotation, even with no store", async () => {
    const llama = await createWorkload({ target, autoscaler: annotated, rules: RUN_RULES });
    expect(codesOf(await llama.tick(MORNING_MS))).toContain("state-not-copied");
    await llama.deploy(plain);
    expect((await llama.tick(NIGHT_MS)).applied).toBe(1);
  });

  it("a move from client-side to server-side apply under a new manager", async () => {
    const llama = await createWorkload({ target });
    await llama.kubectl("delete", "hpa", "llama");
    await send(llama, "apply", plain);
    await llama.tick(MORNING_MS);
    await send(llama, "apply --server-side --field-manager=pipeline", plain);
    expect((await llama.tick(NIGHT_MS)).applied).toBe(1);
  });

  it("a replace that drops the annotations, with the pin, also for restore --all", async () => {
    const llama = await createWorkload({ target, autoscaler: plain });
    const { services, targets } = llama.connect();
    await llama.tick(MORNING_MS);
    await pin(services, targets, { replicas: 13, lengthMs: HOUR_MS }, MORNING_MS);
    // The HPA controller's status updates can cause a conflict.
    const replace = () =>
      vi.waitFor(() => send(llama, "replace", hpaManifest({ minReplicas: 13 })), { timeout: 30_000 });
    await replace();
    expect(await llama.tick(ticksLater(1))).toMatchObject({
      applied: 13,
      userValue: 1,
      notices: [{ code: "state-recovered" }],
    });
    expect(await llama.tick(ticksLater(2))).toMatchObject({ reason: "pinned", notices: [] });
    await replace();
    await forewarm(["restore", "--all", "--namespace", llama.namespace], { KUBECONFIG: plane.adminKubeconfig });
    expect(await llama.floor()).toBe(1);
  });

  it.each([
    ["apply", 12],
    ["apply --server-side --field-manager=argocd-controller --force-conflicts", 1],
  ])("`%s` of the raised value, after which the resting floor is %d", async (words, resting) => {
    const llama = await createWorkload({ target, autoscaler: plain });
    await llama.tick(MORNING_MS);
    await send(llama, words, hpaManifest({ minReplicas: 12 }));
    expect((await llama.tick(NIGHT_MS)).applied).toBe(resting);
  });
});

describe.skipIf(!plane)("an object that must not be raised", () => {
  it.each([
    [inferenceService({}, { "serving.kserve.io/deploymentMode": "Knative" }), "new revision"],
    [inferenceService({ maxReplicas: undefined }), "no maxReplicas"],
    [inferenceService({}, { "serving.kserve.io/autoscalerClass": "external" }), "must differ from the Deployment's"],
    [object("serving.kserve.io/v1alpha2", "LLMInferenceService", { replicas: 2 }), "no spec.scaling"],
  ])("is refused with the reason, and not written to (case %#)", async (autoscaler, words) => {
    const llama = await createWorkload({ target, autoscaler });
    const before = await llama.object();
    expect(await llama.tick(MORNING_MS)).toMatchObject({
      reason: "unsupported-mode",
      message: expect.stringContaining(words),
    });
    expect(await llama.object()).toEqual(before);
  });

  it("is released if it was raised before", async () => {
    const llama = await createWorkload({ target, autoscaler: inferenceService({}) });
    await llama.tick(MORNING_MS);
    await llama.deploy(inferenceService({ maxReplicas: undefined }));
    expect(await llama.tick(ticksLater(1))).toMatchObject({ previous: 12, applied: 1, reason: "unsupported-mode" });
  });

  it("can still be planned and observed when a controller owns it", async () => {
    const llama = await createWorkload({ target });
    const { uid } = (await llama.get("deployment", "llama")).metadata;
    await llama.deploy(hpaManifest({}, { ownerReferences: [{ ...scaleTargetRef, uid, controller: true }] }));
    const { services, targets } = llama.connect();
    expect(await plan(services, targets, MORNING_MS)).toMatchObject([{ floor: 12, status: "ok" }]);
    expect(await llama.tick(MORNING_MS, { observe: true })).toMatchObject({ floor: 12, applied: 1, status: "ok" });
    expect(await llama.tick(MORNING_MS)).toMatchObject({ applied: 1, reason: "owned-by-controller" });
    expect(JSON.stringify(await llama.object())).not.toContain("forewarm");
  });
});

describe.skipIf(!plane)("an InferenceService, which has no annotations,", () => {
  async function raised() {
    const llama = await createWorkload({ target, autoscaler: inferenceService({ minReplicas: 2 }) });
    await llama.tick(MORNING_MS);
    return llama;
  }

  it("keeps the user's value when the store is emptied, also after a run that was killed just after its patch", async () => {
    const llama = await raised();
    const { services, targets } = llama.connect();
    const before = await services.cluster.read(targets[0].object);
    await services.cluster.write(before, { value: 15, state: { ...before.state, written: 15 } });
    await llama.kubectl("delete", "configmaps", "--all");
    expect(await llama.tick(NIGHT_MS)).toMatchObject({ previous: 15, applied: 2 });
  });

  it("is not given the state of a deleted object of the same name", async () => {
    const llama = await raised();
    await llama.kubectl("delete", "inferenceservice", "llama");
    await kubectl(plane, ["-n", llama.namespace, "create", "-f", "-"], inferenceService({ minReplicas: 12 }));
    expect((await llama.tick(NIGHT_MS)).applied).toBe(12);
  });

  it("returns to the user's value after a pin from a machine with another store", async () => {
    const llama = await createWorkload({ target, autoscaler: inferenceService({ minReplicas: 2 }) });
    const admin = connectAs(plane.adminKubeconfig);
    await pin(
      liveServices({ storeNamespace: "default" }, async () => admin),
      llama.connect().targets,
      { replicas: 14, lengthMs: HOUR_MS },
      MORNING_MS,
    );
    expect(await llama.tick(NIGHT_MS)).toMatchObject({ previous: 14, applied: 2 });
  });
});

describe.skipIf(!plane)("restore --all", () => {
  it("restores the kinds that it may list, and names the others", async () => {
    const rules = [
      ...RUN_RULES,
      { apiGroups: ["autoscaling"], resources: ["horizontalpodautoscalers"], verbs: ["list"] },
    ];
    const llama = await createWorkload({ target, rules });
    await llama.tick(MORNING_MS);
    const { stderr } = await forewarm(["restore", "--all", "--namespace", llama.namespace], {
      KUBECONFIG: llama.kubeconfig,
    });
    expect([await llama.floor(), stderr]).toEqual([1, expect.stringContaining("Cannot list inferenceservices")]);
  });
});
