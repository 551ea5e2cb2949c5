import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { execa } from "execa";
import { apply, kubectl, writeKubeconfig } from "../stack/control-plane.ts";
import { program } from "../stack/programs.ts";
import { GO_SETTINGS } from "../stack/server.ts";
import { forewarm, ROOT, scratch, scratchFile } from "../support/cli.ts";
import { plane } from "./workload.ts";

export const CHART = join(ROOT, "deploy/chart");

export function helm(words: string[], values?: object) {
  const flags = values ? ["--values", scratchFile("values.json", JSON.stringify(values))] : [];
  return execa(program("helm"), [...words, ...flags], {
    env: { ...GO_SETTINGS, HOME: scratch, KUBECONFIG: plane.adminKubeconfig },
    extendEnv: false,
    reject: false,
  });
}

/** A namespace under the restricted Pod Security profile, with a stand-in for the kubelet that this stack lacks. */
export async function restrictedNamespace(namespace: string) {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await apply(plane, [{ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels } }]);
  const inNamespace = (words: string[], input?: object) => kubectl(plane, ["-n", namespace, ...words], input);
  const get = async (...words: string[]) => JSON.parse(await inNamespace(["get", ...words, "-o", "json"]));
  const admit = (spec: object) =>
    inNamespace(["create", "--dry-run=server", "-f", "-"], {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "probe" },
      spec,
    });

  /** Runs the built program as the pod would: its arguments, its mounted ConfigMaps and its service account. */
  async function runPod(spec) {
    await admit(spec);
    const [{ args, env = [], volumeMounts }] = spec.containers;
    const root = mkdtempSync(join(scratch, "pod-"));
    for (const { name, mountPath } of volumeMounts) {
      mkdirSync(root + mountPath, { recursive: true });
      const { data } = await get("configmap", spec.volumes.find((volume) => volume.name === name).configMap.name);
      for (const [key, text] of Object.entries<string>(data)) writeFileSync(join(root, mountPath, key), text);
    }
    const environment = {
      KUBECONFIG: writeKubeconfig(plane, await inNamespace(["create", "token", spec.serviceAccountName]), namespace),
    };
    for (const { name, value, valueFrom: { configMapKeyRef: reference } = {} } of env) {
      environment[name] = value ?? (await get("configmap", reference.name)).data[reference.key];
    }
    return forewarm(
      args.map((word) => (word.startsWith("/") ? root + word : word)),
      environment,
    );
  }

  async function finishJob({ metadata, spec }) {
    const { exitCode, stdout, stderr } = await runPod(spec.template.spec);
    const time = new Date();
    const conditions = (exitCode === 0 ? ["SuccessCriteriaMet", "Complete"] : ["FailureTarget", "Failed"]).map(
      (type) => ({ type, status: "True" }),
    );
    const status = {
      startTime: time,
      conditions,
      ...(exitCode === 0 ? { succeeded: 1, completionTime: time } : { failed: 1 }),
    };
    await inNamespace([
      "patch",
      "job",
      metadata.name,
      "--subresource=status",
      "--type=merge",
      "-p",
      JSON.stringify({ status }),
    ]);
    return stdout + stderr;
  }

  /** Runs Helm, and each hook that it waits for. */
  async function helmWithHooks(words: string[], values?: object) {
    const running = helm([...words, "--namespace", namespace, "--timeout", "60s"], values);
    let hookLog = "";
    while (running.exitCode === null) {
      for (const job of (await get("jobs")).items.filter(({ status }) => !status.conditions))
        hookLog += await finishJob(job);
      await Promise.race([running, delay(200)]);
    }
    const { exitCode, stderr } = await running;
    return { exitCode, stderr, hookLog };
  }

  return { get, admit, runPod, helm: helmWithHooks, kubectl: (...words: string[]) => inNamespace(words) };
}
