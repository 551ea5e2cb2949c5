import { defineConfig } from "vitest/config";

// Kubernetes's own period: at the tests' one second, 200 HPAs would take the machine.
process.env.HPA_SYNC_PERIOD = "15s";

// Vitest only starts the servers and runs the files here. No figure makes one fail.
export default defineConfig({
  test: {
    include: ["bench/*.bench.ts"],
    globalSetup: "test/stack/global-setup.ts",
    fileParallelism: false,
    disableConsoleIntercept: true,
    testTimeout: 1_800_000,
    expect: { poll: { timeout: 600_000, interval: 200 } },
  },
});
