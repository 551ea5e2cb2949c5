import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// These only end a test that hangs. The longest tests take one or two minutes, and several times that on a busy machine.
const timeouts = { testTimeout: 480_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    // Many tests wait on servers, so even two cores are better used by three.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    projects: [
      // Projects start in the order of their names. This one is the longest single file, so it must not come last.
      { test: { name: "package", include: ["test/package/*.test.ts"], ...timeouts } },
      { test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/{package,servers}/**"], ...timeouts } },
      {
        test: {
          name: "servers",
          include: ["test/servers/**/*.test.ts"],
          globalSetup: "test/stack/global-setup.ts",
          expect: { poll: { timeout: 60_000, interval: 100 } },
          ...timeouts,
        },
      },
    ],
  },
});
