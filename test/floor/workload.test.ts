import { expect, it } from "vitest";
import { isPodOf } from "../../src/floor/workload.ts";

it.each([
  ["llama", "llama-5d9f8c7b64-x2x9z", true],
  ["llama", "llama-0", true],
  ["llama", "llama-0-1", true],
  ["llama", "llama-canary-5d9f8c7b64-x2x9z", false],
  ["llama-3.1", "llama-301-0", false],
])("takes the workload %s to own the pod %s: %s", (workload, pod, isOwn) => {
  expect(isPodOf(workload, pod)).toBe(isOwn);
});

it("knows a Deployment's pods however much of their name Kubernetes cuts off", () => {
  for (let length = 40; length <= 63; length++) {
    const name = "a".repeat(length);
    for (const hash of ["5d9f8c7b", "5d9f8c7b64"]) {
      expect(isPodOf(name, `${`${name}-${hash}-`.slice(0, 58)}x2x9z`)).toBe(true);
    }
  }
});
