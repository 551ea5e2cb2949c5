import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/servers/**"], testTimeout: 60_000 } },
      {
        test: {
          name: "servers",
          include: ["test/servers/**/*.test.ts"],
          globalSetup: "test/stack/global-setup.ts",
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000, interval: 100 } },
        },
      },
    ],
  },
});
