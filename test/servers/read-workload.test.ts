import { describe, expect, it, vi } from "vitest";
import { readWorkload } from "../../src/kubernetes/workload.ts";
import { createWorkload, DEPLOYMENT, plane, RUN_RULES } from "./workload.ts";

const CLAIMS_RULE = { apiGroups: ["resource.k8s.io"], resources: ["resourceclaimtemplates"], verbs: ["get"] };
const LEADER_WORKER = "leaderworkerset.sigs.k8s.io";

async function setUp() {
  const llama = await createWorkload({ rules: [...RUN_RULES, CLAIMS_RULE] });
  const { api } = llama.connect();
  const read = (kind = "Deployment", apiVersion = "apps/v1") =>
    readWorkload(api, { apiVersion, kind, namespace: llama.namespace, name: "llama" });
  async function readWith(resources: object, podSpec: object = {}) {
    const deployment = structuredClone(DEPLOYMENT);
    Object.assign(deployment.spec.template.spec.containers[0], { resources });
    Object.assign(deployment.spec.template.spec, podSpec);
    await llama.deploy(deployment);
    return read();
  }
  return { ...llama, read, readWith };
}

describe.skipIf(!plane)("reading a workload", () => {
  it("counts GPUs under any vendor's name, and leaves unknown devices uncounted", async () => {
    const { readWith } = await setUp();
    for (const [limits, gpusPerReplica, gpuResource] of [
      [{ "nvidia.com/gpu.shared": 2, "nvidia.com/gpumem": 3000 }, 2, "nvidia.com/gpu.shared"],
      [{ "amd.com/cpx_nps4": 4, "rdma/ib": 1 }, 4, "amd.com/cpx_nps4"],
      [{ "example.com/card": 2 }, undefined, undefined],
      [{ cpu: 2 }, 0, undefined],
    ]) {
      expect(await readWith({ limits })).toMatchObject({ gpusPerReplica, gpuResource });
    }
  });

  it("counts the GPUs of a resource claim, once its template can be read", async () => {
    const { readWith, read, deploy } = await setUp();
    const resourceClaims = [{ name: "gpus", resourceClaimTemplateName: "four" }];
    expect((await readWith({ claims: [{ name: "gpus" }] }, { resourceClaims })).gpusPerReplica).toBeUndefined();
    await deploy({
      apiVersion: "resource.k8s.io/v1",
      kind: "ResourceClaimTemplate",
      metadata: { name: "four" },
      spec: {
        spec: { devices: { requests: [{ name: "gpu", exactly: { deviceClassName: "gpu.nvidia.com", count: 4 } }] } },
      },
    });
    expect((await read()).gpusPerReplica).toBe(4);
  });

  it("takes a move to other nodes for a new setup", async () => {
    const { readWith } = await setUp();
    const on = async (product: string) =>
      (await readWith({}, { nodeSelector: { "nvidia.com/gpu.product": product } })).fingerprint;
    const first = await on("A100");
    expect(await on("H100")).not.toBe(first);
    expect(await on("A100")).toBe(first);
  });

  it("reports a quota's refusal, and the replicas that are wanted", async () => {
    const { kubectl, read } = await setUp();
    await kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=2");
    const status = { hard: { "requests.nvidia.com/gpu": "2" }, used: { "requests.nvidia.com/gpu": "2" } };
    await kubectl("patch", "quota", "gpus", "--subresource=status", "--type=merge", "-p", JSON.stringify({ status }));
    await kubectl("delete", "hpa", "llama");
    await kubectl("scale", "deployment", "llama", "--replicas=3");
    const refused = { desiredReplicas: 3, quotaRefusal: expect.stringContaining("quota") };
    await vi.waitFor(async () => expect(await read()).toMatchObject(refused), { timeout: 30_000, interval: 300 });
  });

  it("gives the groups of a LeaderWorkerSet one revision, and counts those that drain apart", async () => {
    const { deploy, kubectl, read } = await setUp();
    const apiVersion = "leaderworkerset.x-k8s.io/v1";
    const { template } = DEPLOYMENT.spec;
    const pods = ["0", "0-1", "1", "1-1", "2", "2-1"].map((place) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: {
        name: `llama-${place}`,
        labels: {
          [`${LEADER_WORKER}/name`]: "llama",
          [`${LEADER_WORKER}/group-index`]: place[0],
          [`${LEADER_WORKER}/template-revision-hash`]: "same",
          "controller-revision-hash": `group-${place[0]}`,
        },
      },
      spec: { ...template.spec, nodeName: "node" },
    }));
    const spec = { replicas: 2, leaderWorkerTemplate: { size: 2, workerTemplate: template } };
    await deploy({ apiVersion, kind: "LeaderWorkerSet", metadata: { name: "llama" }, spec }, ...pods);
    await kubectl("delete", "pod", "llama-2", "llama-2-1", "--wait=false");
    expect(await read("LeaderWorkerSet", apiVersion)).toMatchObject({
      replicas: [{ revision: "same" }, { revision: "same" }],
      drainingReplicas: 1,
      gpusPerReplica: 4,
    });
  });
});
