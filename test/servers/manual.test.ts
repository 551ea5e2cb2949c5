import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { demoScenario } from "../../src/demo/scenario.ts";
import { alignDown, DAY_MS, HOUR_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { forewarm, scratch } from "../support/cli.ts";
import { codeBlocks } from "../support/manual.ts";
import { relabelled, toCsv } from "../support/traffic.ts";
import { createVllmFleet, QUEUE_HPA } from "../support/vllm-fleet.ts";
import { createWorkload, plane } from "./workload.ts";

describe.skipIf(!plane)("the manual", () => {
  it("shows only forewarm commands that work, in the order that it shows them", async () => {
    const llama = await createWorkload();
    const recipe = {
      model: "llama",
      startMs: alignDown(Date.now(), HOUR_MS) - 2 * DAY_MS,
      tokensPerReplica: 2000,
      hpa: QUEUE_HPA,
      demand: () => 2,
    };
    const { series } = createVllmFleet(recipe).run(2 * DAY_MS + 2 * HOUR_MS);
    const prometheus = await startPrometheus(relabelled(series, { namespace: llama.namespace }));
    onTestFinished(() => prometheus.stop());
    writeFileSync(join(scratch, "traffic.csv"), toCsv(demoScenario().series));

    const commands = codeBlocks("sh").flatMap((code) => code.match(/^forewarm .*/gm) ?? []);
    expect(commands.length).toBeGreaterThan(10);
    for (const command of commands) {
      // Other tests' autoscalers share this cluster.
      const here = command
        .replace("http://localhost:9090", `${prometheus.url} --namespace inference`)
        .replace("inference", llama.namespace);
      const [line, output] = here.split(" > ");
      const words = line!
        .match(/"[^"]*"|\S+/g)!
        .slice(1)
        .map((word) => word.replaceAll('"', ""));
      const { exitCode, stdout, stderr } = await forewarm(words, { KUBECONFIG: plane.adminKubeconfig });
      expect({ command, exitCode, said: exitCode === 0 ? "" : stdout + stderr }).toEqual({
        command,
        exitCode: 0,
        said: "",
      });
      if (output) writeFileSync(join(scratch, output), stdout);
    }
  });
});
