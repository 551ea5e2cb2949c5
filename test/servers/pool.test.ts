import { describe, expect, it } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { run } from "../../jobs/run.ts";
import { parseConfig } from "../../src/config/load.ts";
import { listTargets } from "../../src/tick/list-targets.ts";
import { at, MODEL, twoModels } from "../pool/traffic.ts";
import { codesOf, createWorkload, DEPLOYMENT, hpaManifest, plane, RUN_RULES, STORE_RULE } from "./workload.ts";

const NAMES = ["llama", "qwen"];
const QUOTA_RULE = { apiGroups: [""], resources: ["resourcequotas"], resourceNames: ["gpus"], verbs: ["get"] };
const ANY_TARGET_RULES = RUN_RULES.map((rule) => ({ ...rule, resourceNames: undefined }));
const renamed = (manifest, name) => JSON.parse(JSON.stringify(manifest).replaceAll('"llama"', `"${name}"`));

/** Two models of 2 GPUs a replica under a quota of 22 GPUs, of which another workload holds 2. That leaves ten replicas. */
async function createPool(pool: object = {}, rules: object[] = [...ANY_TARGET_RULES, QUOTA_RULE]) {
  const llama = await createWorkload({ rules: [...rules, STORE_RULE], target: { minReplicas: 1 } });
  const { namespace, get } = llama;
  const hard = { "requests.nvidia.com/gpu": 22 };
  await llama.deploy(renamed(DEPLOYMENT, "qwen"), renamed(hpaManifest(), "qwen"), renamed(DEPLOYMENT, "training"));
  await expect.poll(llama.podCount).toBe(3);
  await llama.deploy({ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "gpus" }, spec: { hard } });
  llama.setWaiting(0);
  const { api } = llama.connect();
  /** Each model's pods, once the quota has counted them. */
  const pods = async () => {
    const { items } = await get("pods,resourcequotas");
    const used = Number(items.at(-1).status.used?.["requests.nvidia.com/gpu"]);
    if (used !== 2 * (items.length - 1)) return undefined;
    return NAMES.map((name) => items.filter(({ metadata }) => metadata.labels?.app === name).length);
  };
  await expect.poll(pods).toEqual([1, 1]);

  async function tick(time: string, { only = NAMES, settings = {} } = {}) {
    const targets = NAMES.map((name) => ({
      ...MODEL,
      name,
      hpa: `${namespace}/${name}`,
      pool: "h100",
      ...settings[name],
    }));
    const pools = [{ name: "h100", ...("gpus" in pool ? {} : { quota: `${namespace}/gpus` }), ...pool }];
    const config = parseConfig(JSON.stringify({ storeNamespace: namespace, pools, targets }), "forewarm.yaml");
    const services = { ...liveServices(config, async () => api), source: twoModels() };
    const chosen = config.targets.filter(({ name }) => only.includes(name));
    return run(services, chosen, at(time), { fleet: config.targets });
  }

  /** Runs a tick, and waits until the real controllers have created every pod that it asks for. */
  async function settle(time: string, options?) {
    const results = await tick(time, options);
    await expect.poll(pods).toEqual(results.map(({ floor }) => floor));
    return results;
  }
  return { ...llama, pods, tick, settle };
}

const floorsOf = (results) => results.map(({ floor }) => floor);

describe.skipIf(!plane)("a pool", () => {
  it("hands a quota's GPUs over before each peak, and lets priority decide when both models peak", async () => {
    const { settle, tick } = await createPool({ spare: "warm" });
    // A pod that is created at these ticks has its nine minutes to start before the peak, which needs 7 replicas.
    const morning = await settle("08:50");
    expect(morning[0].pool).toMatchObject({ gpus: 22, takenGpus: 2, shortGpus: 0 });
    expect(morning[0].floor).toBeGreaterThanOrEqual(7);
    const noon = await settle("11:50");
    expect(noon[1].floor).toBeGreaterThanOrEqual(7);
    expect(floorsOf(await tick("11:50"))).toEqual(floorsOf(noon));

    const settings = { llama: { priority: 2 } };
    const [first, second] = await settle("15:50", { settings });
    expect(first.floor).toBeGreaterThanOrEqual(7);
    expect(second.floor).toBeGreaterThanOrEqual(2);
    expect(second.notices.find(({ code }) => code === "pool-short")?.message).toMatch(
      /h100 .* short by \d+ GPUs.*: qwen\./,
    );
    // Now both have a load of 7. A higher priority takes no replica that is serving.
    expect(floorsOf(await settle("16:30", { settings }))).toEqual([7, 3]);
    expect(floorsOf(await settle("16:35", { settings: { qwen: { priority: 100 } } }))).toEqual([7, 3]);
  });

  it("counts a member that is left out at what it holds, and completes a half-done hand-over at the next tick", async () => {
    const { settle, tick, pods } = await createPool({ gpus: 20 });
    const [before] = floorsOf(await settle("08:50"));
    expect(floorsOf(await tick("11:45", { only: ["qwen"] }))[0]).toBeLessThanOrEqual(10 - before);
    // As if the run had crashed after it lowered the first floor.
    const [lowered] = floorsOf(await tick("11:45", { only: ["llama"] }));
    await expect.poll(async () => (await pods())?.[0]).toBe(lowered);
    expect((await settle("11:50"))[1].floor).toBeGreaterThanOrEqual(7);
  });

  it("raises no floor onto the GPUs of a floor that it could not lower", async () => {
    const { settle, tick, kubectl } = await createPool();
    const [before] = floorsOf(await settle("08:50"));
    const onlyQwen = [
      { op: "add", path: "/rules/0/resourceNames", value: ["qwen"] },
      { op: "add", path: "/rules/-", value: { ...ANY_TARGET_RULES[0], verbs: ["get"] } },
    ];
    await kubectl("patch", "role", "forewarm", "--type=json", "-p", JSON.stringify(onlyQwen));
    const [llama, qwen] = await tick("11:50");
    expect([llama.reason, qwen.applied, qwen.reason]).toEqual(["forbidden", 10 - before, "capped-by-pool"]);
  });

  it("goes on when one member's workload is missing or asks for no GPU", async () => {
    const { tick, kubectl } = await createPool({ gpus: 14 });
    const noGpus = [{ op: "remove", path: "/spec/template/spec/containers/0/resources" }];
    await kubectl("patch", "deployment", "qwen", "--type=json", "-p", JSON.stringify(noGpus));
    const withoutGpus = await tick("08:50");
    await kubectl("delete", "deployment", "qwen");
    for (const [llama, qwen] of [withoutGpus, await tick("08:55")]) {
      expect([llama.floor, qwen.floor, qwen.status]).toEqual([7, 1, "failed"]);
      expect(codesOf(llama)).not.toContain("pool-unknown");
      expect(codesOf(qwen)).toContain("pool-unknown");
    }
  });

  it("keeps its floors while the members' pods cannot be read", async () => {
    const { settle, tick, kubectl } = await createPool();
    const settings = { llama: { gpusPerReplica: 2 }, qwen: { gpusPerReplica: 2 } };
    const before = floorsOf(await settle("10:00", { settings }));
    await kubectl("patch", "role", "forewarm", "--type=json", "-p", '[{"op":"remove","path":"/rules/4"}]');
    await expect.poll(async () => codesOf((await tick("10:00", { settings }))[0])).toContain("pods-not-read");
    expect(floorsOf(await tick("10:00", { settings }))).toEqual(before);
  });

  it("serves a discovered target, whatever is wrong with another team's objects or namespace", async () => {
    const rules = [...ANY_TARGET_RULES.map((rule) => ({ ...rule, verbs: [...rule.verbs, "list"] })), STORE_RULE];
    const annotations = { "forewarm/target": JSON.stringify({ capacity: MODEL.capacity, coldStart: MODEL.coldStart }) };
    const { namespace, deploy, connect } = await createWorkload({
      rules,
      autoscaler: hpaManifest({}, { annotations }),
    });
    const damaged = hpaManifest({ minReplicas: 3 }, { annotations: { ...annotations, "forewarm/state": "{" } });
    const empty = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", metadata: { name: "empty" } };
    await deploy(renamed(DEPLOYMENT, "qwen"), renamed(damaged, "qwen"), empty);
    const discover = [namespace, "deleted"].map((each) => ({ namespace: each, pool: "h100" }));
    const config = parseConfig(
      JSON.stringify({ storeNamespace: namespace, pools: [{ name: "h100", gpus: 20 }], discover }),
      "forewarm.yaml",
    );
    const { api } = connect();
    const source = {
      read: (request) => twoModels().read({ ...request, config: { ...request.config, name: "llama" } }),
    };
    const services = { ...liveServices(config, async () => api), source };
    expect(await run(services, await listTargets(services.cluster, config), at("10:00"))).toMatchObject([
      { applied: 7, pool: { takenGpus: 6 } },
      { reason: "bad-annotation" },
      { name: "deleted.discovery", reason: "forbidden" },
    ]);
  });

  it("raises nothing, and says why, while its quota cannot be read", async () => {
    const { tick } = await createPool({}, ANY_TARGET_RULES);
    const results = await tick("08:50");
    expect([floorsOf(results), results[0].status]).toEqual([[1, 1], "failed"]);
    expect(codesOf(results[0])).toContain("pool-unknown");
    expect(results[0].notices[0].message).toMatch(/Cannot read the ResourceQuota .*Role/);
  });
});
