import { z } from "zod";
import { hpa, readHpaStatus } from "../autoscalers/hpa.ts";
import { hasCode } from "../errors.ts";
import type { Cluster } from "../tick/services.ts";
import { call, type Kubernetes } from "./api.ts";
import { type Install, readAutoscaler, settle, writeFloor } from "./autoscaler.ts";
import { listAutoscalers } from "./discover.ts";
import { emitEvent } from "./events.ts";
import { parseQuantity, readFields, readObject } from "./objects.ts";
import { listQuotas, readQuota } from "./quota.ts";
import { hasPod, readWorkload } from "./workload.ts";

const userReview = z.object({ status: z.object({ userInfo: z.object({ username: z.string() }) }) });

async function readUserName(api: Kubernetes): Promise<string> {
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  const request = { group: "authentication.k8s.io", version: "v1", plural: "selfsubjectreviews", body };
  const reply = await call<unknown>(api, "read the user's name", (options) =>
    api.objects.createClusterCustomObject(request, options),
  );
  return userReview.parse(reply).status.userInfo.username;
}

export function kubernetesCluster(api: Kubernetes, install: Install): Cluster {
  return {
    read: async (reference) => readAutoscaler(api, install, reference, await readObject(api, reference)),
    async readFloor(reference) {
      const { value, defaultValue, workload } = readFields(reference, await readObject(api, reference));
      return { floor: value ?? defaultValue ?? 0, workload };
    },
    list: (namespace) => listAutoscalers(api, install, namespace),
    readWorkload: ({ workload }) => readWorkload(api, workload),
    hasPod: (namespace, name) => hasPod(api, namespace, name),
    async readHpaStatus({ reference: { namespace }, hpaName: name }) {
      try {
        return readHpaStatus(await readObject(api, { kind: hpa.name, namespace, name }), parseQuantity);
      } catch (error) {
        if (hasCode(error, "not-found", "forbidden")) return { replicasByMetrics: 0 };
        throw error;
      }
    },
    write: (autoscaler, change) => writeFloor(api, autoscaler, change),
    settle: (autoscaler, leaseMs) => settle(api, install, autoscaler, leaseMs),
    emitEvent: (object, event) => emitEvent(api, object, event),
    readQuota: (namespace, name) => readQuota(api, namespace, name),
    listQuotas: (namespace) => listQuotas(api, namespace),
    readUserName: () => readUserName(api),
  };
}
