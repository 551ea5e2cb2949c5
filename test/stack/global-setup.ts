import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { type ControlPlane, startControlPlane } from "./control-plane.ts";
import { installPrograms } from "./programs.ts";

declare module "vitest" {
  interface ProvidedContext {
    controlPlane: ControlPlane | undefined;
  }
}

export default async function setup(project: TestProject) {
  try {
    await installPrograms();
  } catch (error) {
    if (process.env.CI === "true") throw error;
    console.warn(`Skipping the real-server tests. ${(error as Error).message}`);
    return undefined;
  }
  const folder = mkdtempSync(join(tmpdir(), "forewarm-stack-"));
  const stops: (() => Promise<unknown>)[] = [];
  const teardown = async () => {
    for (const stop of stops.toReversed()) await stop();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    project.provide("controlPlane", await startControlPlane(folder, stops));
  } catch (error) {
    await teardown();
    throw error;
  }
  return teardown;
}
