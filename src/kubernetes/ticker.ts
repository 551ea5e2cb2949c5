import pRetry from "p-retry";
import { parseDocument } from "yaml";
import { hasCode, TargetError } from "../errors.ts";
import { SECOND_MS } from "../time.ts";
import { call, type Kubernetes } from "./api.ts";
import { type Handle, handleFor, openHandle } from "./handle.ts";

/** The CronJob or worker Deployment that runs the ticks. */
export interface Ticker {
  /** Returns once no tick can be running. */
  stop(): Promise<void>;
  /** Takes targets, by their place in the list, out of the config that the ticks read. */
  forget(indexes: number[]): Promise<void>;
  resume(): Promise<void>;
}

interface Runner {
  spec: { suspend?: boolean; replicas?: number };
  status?: { active?: unknown[] };
}

const CONFIG_KEY = "forewarm.yaml";
const STOP_WITHIN_SECONDS = 180;

export function openTicker(api: Kubernetes, name: string): Ticker {
  const namespace = api.ownNamespace;
  const open = (group: string, plural: string): Handle<Runner> =>
    openHandle(api, { group, version: "v1", plural, namespace, name }, `${plural}/${name}`);
  const [cronJob, deployment] = [open("batch", "cronjobs"), open("apps", "deployments")];
  const undo: [Handle<Runner>, Runner["spec"]][] = [];
  const readIfThere = (handle: Handle<Runner>): Promise<Runner | void> =>
    handle.read().catch((error: unknown) => {
      if (!hasCode(error, "not-found")) throw error;
    });
  const set = async (handle: Handle<Runner>, spec: Runner["spec"]): Promise<void> =>
    handle.releaseFields(await handle.patch({ spec }));

  async function checkStopped(): Promise<void> {
    const labelSelector = `forewarm/ticker=${name}`;
    const { items } = await call(api, "list Forewarm's pods", (options) =>
      api.core.listNamespacedPod({ namespace, labelSelector }, options),
    );
    const isRunning = items.some(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed");
    if (isRunning || (await readIfThere(cronJob))?.status?.active?.length) {
      throw new TargetError(
        "conflict",
        `Pods labelled ${labelSelector} are still running, and could raise a floor again. Delete them, then retry.`,
      );
    }
  }

  return {
    async stop() {
      const [scheduled, workers] = [await readIfThere(cronJob), await readIfThere(deployment)];
      if (scheduled) undo.push([cronJob, { suspend: scheduled.spec.suspend }]);
      if (workers) undo.push([deployment, { replicas: workers.spec.replicas }]);
      for (const [handle] of undo) await set(handle, handle === cronJob ? { suspend: true } : { replicas: 0 });
      await pRetry(checkStopped, {
        retries: STOP_WITHIN_SECONDS,
        factor: 1,
        minTimeout: SECOND_MS,
        shouldRetry: ({ error }) => hasCode(error, "conflict"),
      });
    },
    async forget(indexes) {
      const configMap = handleFor(api, `configmaps/${name}`, {
        read: (options) => api.core.readNamespacedConfigMap({ namespace, name }, options),
        patch: (change, options) => api.core.patchNamespacedConfigMap({ namespace, name, ...change }, options),
      });
      const config = parseDocument((await configMap.read()).data?.[CONFIG_KEY] ?? "");
      for (const index of indexes.toReversed()) config.deleteIn(["targets", index]);
      await configMap.releaseFields(await configMap.patch({ data: { [CONFIG_KEY]: config.toString() } }));
    },
    async resume() {
      for (const [handle, spec] of undo) await set(handle, spec);
    },
  };
}
