import { PatchStrategy, setHeaderOptions } from "@kubernetes/client-node";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { run } from "../../jobs/run.ts";
import { hpa } from "../../src/autoscalers/hpa.ts";
import { HOUR_MS } from "../../src/time.ts";
import { connectAs, createWorkload, hpaManifest, plane } from "./workload.ts";

const count = fc.integer({ min: 1, max: 6 });
const event = fc.oneof(
  { weight: 4, arbitrary: fc.record({ tick: count }) },
  { weight: 2, arbitrary: fc.record({ secondInstall: count, observe: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ loseAnnotations: fc.constant(true) }) },
  { weight: 1, arbitrary: fc.record({ deploy: count }) },
);

describe.skipIf(!plane)("on the real API server", () => {
  it("the user's value survives any sequence of ticks, deploys, lost annotations and a second install", async () => {
    const { namespace, connect } = await createWorkload();
    const { services, targets } = connect();
    const admin = connectAs(plane.adminKubeconfig);
    const second = liveServices({ storeNamespace: "default" }, async () => admin);
    const address = { ...hpa.resource, namespace, name: "llama" };
    const patch = (body: object, strategy: PatchStrategy, more = {}) =>
      admin.objects.patchNamespacedCustomObject(
        { ...address, body, fieldManager: "user", ...more },
        setHeaderOptions("Content-Type", strategy),
      );
    const floor = async () => (await admin.objects.getNamespacedCustomObject(address)).spec.minReplicas;
    let [nowMs, userValue] = [Date.parse("2026-06-01T00:00:00Z"), 1];
    const tick = async (install, changes: object) => (await run(install, [{ ...targets[0], ...changes }], nowMs))[0];

    await tick(services, {});
    const outcomes = [];
    for (const step of fc.sample(event, { seed: 4, numRuns: 120 })) {
      const before = await floor();
      if ("deploy" in step) {
        await patch(hpaManifest({ minReplicas: (userValue = step.deploy) }), PatchStrategy.ServerSideApply, {
          force: true,
        });
      } else if ("loseAnnotations" in step) {
        await patch({ metadata: { annotations: null } }, PatchStrategy.MergePatch);
      } else if ("secondInstall" in step) {
        await tick(second, { minReplicas: step.secondInstall, observe: step.observe });
        outcomes.push({ step, floor: await floor(), expected: before });
      } else {
        // Ticks are far enough apart that no run of deploys counts as a fight.
        for (let again = 0; again < 2; again++) {
          nowMs += HOUR_MS / 2;
          await tick(services, { minReplicas: step.tick });
        }
        outcomes.push({ step, floor: await floor(), expected: Math.max(userValue, step.tick) });
      }
    }
    expect(outcomes.filter(({ floor: actual, expected }) => actual !== expected)).toEqual([]);
  });
});
