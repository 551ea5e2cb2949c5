import pRetry from "p-retry";
import { type Node, parseDocument, type YAMLSeq } from "yaml";
import { z } from "zod";
import { kindOf } from "../autoscalers/kinds.ts";
import { hasCode, TargetError } from "../errors.ts";
import type { ObjectReference } from "../target.ts";
import { SECOND_MS } from "../time.ts";
import { call, type Kubernetes } from "./api.ts";
import { type Handle, handleFor, openHandle } from "./handle.ts";

/** The CronJob or worker Deployment that runs the ticks. */
export interface Ticker {
  /** Returns once no tick can be running. */
  stop(): Promise<void>;
  /** Removes targets, and namespaces to discover in, from the config that the ticks read. */
  forget(objects: readonly ObjectReference[], namespaces: readonly string[]): Promise<void>;
  /** Also resumes ticks that an earlier hook stopped. */
  resume(): Promise<void>;
}

const runnerSpec = z.object({ suspend: z.boolean().optional(), replicas: z.int().optional() });
const runner = z.object({
  metadata: z.object({ annotations: z.record(z.string(), z.string()).default({}) }),
  spec: runnerSpec,
  status: z.object({ active: z.array(z.unknown()).default([]) }).prefault({}),
});

/** Holds the settings to go back to. It is written with the stop, so a hook that is killed and retried still has them. */
const RESUME_ANNOTATION = "forewarm/resume";

const CONFIG_KEY = "forewarm.yaml";
const STOP_WITHIN_SECONDS = 180;

export function openTicker(api: Kubernetes, name: string): Ticker {
  const namespace = api.ownNamespace;
  const open = (group: string, plural: string): Handle<unknown> =>
    openHandle(api, { group, version: "v1", plural, namespace, name }, `${plural}/${name}`);
  const cronJob = open("batch", "cronjobs");
  const stoppedSpecs = new Map([
    [cronJob, { suspend: true }],
    [open("apps", "deployments"), { replicas: 0 }],
  ] as [Handle<unknown>, object][]);

  const readIfThere = (handle: Handle<unknown>): Promise<z.output<typeof runner> | void> =>
    handle.read().then(
      (object) => runner.parse(object),
      (error: unknown) => {
        if (!hasCode(error, "not-found")) throw error;
      },
    );

  async function set(handle: Handle<unknown>, spec: object, resume: string | null): Promise<void> {
    await handle.releaseFields(
      await handle.patch({ metadata: { annotations: { [RESUME_ANNOTATION]: resume } }, spec }),
    );
  }

  async function checkStopped(): Promise<void> {
    const labelSelector = `forewarm/ticker=${name}`;
    const { items } = await call(api, "list Forewarm's pods", (options) =>
      api.core.listNamespacedPod({ namespace, labelSelector }, options),
    );
    const isRunning = items.some(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed");
    if (isRunning || (await readIfThere(cronJob))?.status.active.length) {
      throw new TargetError(
        "conflict",
        `Pods labelled ${labelSelector} are still running, and could raise a floor again. Delete them, then retry.`,
      );
    }
  }

  return {
    async stop() {
      for (const [handle, stopped] of stoppedSpecs) {
        const found = await readIfThere(handle);
        if (found)
          await set(handle, stopped, found.metadata.annotations[RESUME_ANNOTATION] ?? JSON.stringify(found.spec));
      }
      await pRetry(checkStopped, {
        retries: STOP_WITHIN_SECONDS,
        factor: 1,
        minTimeout: SECOND_MS,
        shouldRetry: ({ error }) => hasCode(error, "conflict"),
      });
    },
    async forget(objects, namespaces) {
      const configMap = handleFor(api, `configmaps/${name}`, {
        read: (options) => api.core.readNamespacedConfigMap({ namespace, name }, options),
        patch: (change, options) => api.core.patchNamespacedConfigMap({ namespace, name, ...change }, options),
      });
      const config = parseDocument((await configMap.read()).data?.[CONFIG_KEY] ?? "");
      const remove = (key: string, isDropped: (entry: Record<string, unknown>) => boolean): void => {
        const entries = config.get(key) as YAMLSeq<Node> | undefined;
        if (entries) entries.items = entries.items.filter((entry) => !isDropped(entry.toJS(config)));
      };
      remove("targets", (entry) =>
        objects.some((object) => entry[kindOf(object).setting] === `${object.namespace}/${object.name}`),
      );
      remove("discover", (entry) => namespaces.includes(String(entry.namespace)));
      await configMap.releaseFields(await configMap.patch({ data: { [CONFIG_KEY]: config.toString() } }));
    },
    async resume() {
      for (const handle of stoppedSpecs.keys()) {
        const found = await readIfThere(handle);
        const earlier = found?.metadata.annotations[RESUME_ANNOTATION];
        if (earlier) await set(handle, runnerSpec.parse(JSON.parse(earlier)), null);
        else if (found) await handle.releaseFields(await handle.read());
      }
    },
  };
}
