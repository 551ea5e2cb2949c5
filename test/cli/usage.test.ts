import { expect, it } from "vitest";
import { forewarm, scratchFile } from "../support/cli.ts";

const schedules = [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 3 }];
const config = (...targets: object[]) => ["--config", scratchFile("forewarm.yaml", JSON.stringify({ targets }))];
const twoTargets = config({ hpa: "a/one", schedules }, { hpa: "a/two" });

it.each([
  [["rum"], "Did you mean run?"],
  [["run"], "Cannot read the config forewarm.yaml: there is no such file"],
  [["run", ...config({ hpa: "a/b", model: "m", capacity: 4 })], "prometheus.url is missing"],
  [["pin", "3"], "--for"],
  [["pin", "3", "--for", "2"], "--for: expected a duration"],
  [["pin", "3", "--for", "2h", ...twoTargets], "Name one with --target"],
  [["plan", "--history", "traffic.csv"], "--capacity is missing"],
  [["plan", "--history", "traffic.csv", "--capacity", "4"], "Cannot read the history file traffic.csv"],
  [["plan", "--at", "tomorrow", ...twoTargets], "--at: expected a date or time"],
])("refuses %j with exit code 2", async (words, message) => {
  expect(await forewarm(words)).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining(message) });
});

it("plans schedules with no Prometheus and no cluster, and says that the object was not read", async () => {
  const { stdout, exitCode } = await forewarm(["plan", "--target", "one", ...twoTargets]);
  expect(exitCode).toBe(0);
  expect(stdout).toContain("one: floor 3 (schedule)");
  expect(stdout).toContain("object-not-read");
});

it("fails a run when no cluster is configured", async () => {
  expect(await forewarm(["run", ...twoTargets])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("Set KUBECONFIG"),
  });
});

it("shows in the demo that replicas were ready before every peak", async () => {
  const { stdout, exitCode } = await forewarm(["demo"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/Mon 08:45 +1 -> \d+ +forecast/);
  expect(stdout).toMatch(/Thu 18:45 +1 -> 6 +event/);
  expect(stdout).toMatch(/ready before (\d\d) of these \1 peaks/);
});
