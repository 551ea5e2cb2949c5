import { expect, it } from "vitest";
import { checkWarmUp, isPodOf } from "../../src/floor/workload.ts";

it.each([
  ["llama", "llama-5d9f8c7b64-x2x9z", true],
  ["llama", "llama-0", true],
  ["llama", "llama-0-1", true],
  ["llama", "llama-canary-5d9f8c7b64-x2x9z", false],
  ["llama-3.1", "llama-301-0", false],
])("takes the workload %s to own the pod %s: %s", (workload, pod, isOwn) => {
  expect(isPodOf(workload, pod)).toBe(isOwn);
});

const podOf = (deployment: string, hash: string) => `${`${deployment}-${hash}-`.slice(0, 58)}x2x9z`;

it("recognises a Deployment's pods however much of their name Kubernetes cuts off", () => {
  for (let length = 40; length <= 63; length++) {
    const name = "a".repeat(length);
    for (const hash of ["5d9f8c7b", "5d9f8c7b64"]) expect(isPodOf(name, podOf(name, hash))).toBe(true);
  }
});

it("does not take a canary's pods for those of a Deployment with a long name", () => {
  for (let length = 30; length <= 55; length++) {
    const name = "a".repeat(length);
    for (const suffix of ["canary", "v2", "canary-blue"]) {
      expect(isPodOf(name, podOf(`${name}-${suffix}`, "5d9f8c7b64")), `${length} ${suffix}`).toBe(false);
    }
  }
});

it("reports a quota's refusal at once, but only while replicas are missing", () => {
  const replicas = [{ createdMs: 0, readyMs: 0 }];
  const warmUp = {
    replicas,
    quotaRefusal: "exceeded quota: gpus",
    dueReplicas: 1,
    coldStartMs: 600_000,
    nodeWaitMs: 0,
  };
  expect(checkWarmUp({ ...warmUp, floor: 3 }, 0)).toEqual([
    { code: "quota-exceeded", message: expect.stringContaining("exceeded quota: gpus") },
  ]);
  expect(checkWarmUp({ ...warmUp, floor: 1 }, 0)).toEqual([]);
});

it("does not report a missing replica while the one that it replaces is draining", () => {
  const warmUp = { replicas: [{ createdMs: 0, readyMs: 0 }], floor: 2, dueReplicas: 2, coldStartMs: 600_000 };
  expect(checkWarmUp({ ...warmUp, drainingReplicas: 1 }, 0)).toEqual([]);
  expect(checkWarmUp({ ...warmUp, drainingReplicas: 0 }, 0)).toMatchObject([{ code: "not-ready" }]);
});
