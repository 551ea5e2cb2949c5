import { describe, expect, it } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { release } from "../../jobs/release.ts";
import { run } from "../../jobs/run.ts";
import { parseConfig } from "../../src/config/load.ts";
import { openTicker } from "../../src/kubernetes/ticker.ts";
import { apiProxy } from "./api-proxy.ts";
import { connectAs, createWorkload, DEPLOYMENT, plane } from "./workload.ts";

const NOW_MS = Date.parse("2026-06-01T09:00:00Z");
const schedules = [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 6 }];

describe.skipIf(!plane)("the chart's release hook", () => {
  it("that is killed after any of its writes, and retried, restores the floor and resumes the ticks", async () => {
    const { namespace, deploy } = await createWorkload();
    const text = JSON.stringify({ storeNamespace: namespace, targets: [{ hpa: `${namespace}/llama`, schedules }] });
    const template = { spec: { ...DEPLOYMENT.spec.template.spec, restartPolicy: "Never" } };
    const metadata = { name: "forewarm" };
    await deploy(
      {
        apiVersion: "batch/v1",
        kind: "CronJob",
        metadata,
        spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: { template } } },
      },
      { apiVersion: "v1", kind: "ConfigMap", metadata },
    );
    const admin = connectAs(plane.adminKubeconfig);
    const address = { namespace, name: "forewarm" };

    async function hook(api) {
      const current = parseConfig(
        (await admin.core.readNamespacedConfigMap(address)).data!["forewarm.yaml"]!,
        "forewarm.yaml",
      );
      const ticker = openTicker({ ...api, ownNamespace: namespace }, "forewarm");
      const handover = { current, next: parseConfig("targets: []", "next.yaml"), force: false };
      return release({ ...liveServices(current, async () => api), ticker }, handover, () => NOW_MS);
    }

    // Once its writes are used up, every request is refused, which is all that the cluster sees of a killed process.
    let writesLeft = 0;
    const dying = connectAs(
      await apiProxy(plane.adminKubeconfig, ({ method }) =>
        writesLeft <= 0 ? 403 : void (writesLeft -= Number(method !== "GET")),
      ),
    );
    let writes = 0;
    for (let hasFinished = false; !hasFinished;) {
      await admin.core.replaceNamespacedConfigMap({ ...address, body: { metadata, data: { "forewarm.yaml": text } } });
      const config = parseConfig(text, "forewarm.yaml");
      const services = liveServices(config, async () => admin);
      expect(await run(services, config.targets, NOW_MS)).toMatchObject([{ applied: 6 }]);

      writesLeft = ++writes;
      hasFinished = await hook(dying).then(
        () => writesLeft > 0,
        () => false,
      );
      expect(await hook(admin)).toMatchObject({ isReleased: true });
      const cronJob = await admin.objects.getNamespacedCustomObject({
        ...address,
        group: "batch",
        version: "v1",
        plural: "cronjobs",
      });
      const { value } = await services.cluster.read(config.targets[0]!.object!);
      expect({ writes, value, suspend: cronJob.spec.suspend }).toEqual({ writes, value: 1, suspend: false });
    }
    expect(writes).toBeGreaterThan(8);
  });
});
