import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { afterAll } from "vitest";

export const ROOT = resolve(import.meta.dirname, "../..");
export const scratch = mkdtempSync(join(tmpdir(), "forewarm-test-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function scratchFile(name: string, content: string | Uint8Array) {
  const file = join(mkdtempSync(join(scratch, "file-")), name);
  writeFileSync(file, content);
  return file;
}

// An empty kubeconfig, so that no test can reach the cluster of whoever runs it.
const NO_CLUSTER = scratchFile("kubeconfig", "{apiVersion: v1, kind: Config}");

/** Runs the built program with nothing of the caller's environment. */
export function forewarm(words: string[], environment: Record<string, string> = {}) {
  const env = { HOME: scratch, KUBECONFIG: NO_CLUSTER, ...environment };
  return execa(process.execPath, [join(ROOT, "dist/cli/main.js"), ...words], {
    cwd: scratch,
    env,
    extendEnv: false,
    reject: false,
  });
}
