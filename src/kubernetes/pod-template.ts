import { createHash } from "node:crypto";
import { sum } from "d3-array";
import { z } from "zod";
import type { Workload } from "../floor/workload.ts";
import type { Kubernetes } from "./api.ts";
import { openHandle } from "./handle.ts";

const DEFAULT_GRACE_SECONDS = 30;

const container = z.object({
  image: z.string().optional(),
  command: z.array(z.string()).default([]),
  args: z.array(z.string()).default([]),
  readinessProbe: z.unknown().optional(),
  startupProbe: z.unknown().optional(),
  resources: z
    .object({
      limits: z.record(z.string(), z.coerce.string()).default({}),
      claims: z.array(z.unknown()).default([]),
    })
    .prefault({}),
});

export const podTemplate = z.object({
  spec: z
    .object({
      containers: z.array(container).default([]),
      nodeSelector: z.record(z.string(), z.string()).optional(),
      affinity: z.object({ nodeAffinity: z.unknown().optional() }).optional(),
      resourceClaims: z.array(z.object({ resourceClaimTemplateName: z.string().optional() })).default([]),
      terminationGracePeriodSeconds: z.number().default(DEFAULT_GRACE_SECONDS),
    })
    .prefault({}),
});

export type PodTemplate = z.infer<typeof podTemplate>;
type Container = z.infer<typeof container>;

/** Devices of one kind. The count is NaN if the template does not say how many GPUs they are. */
type Devices = [resource: string, count: number];

/** Extended resources that are not whole devices for computing: shares of a GPU's memory or cores, and network cards. */
const NOT_A_GPU =
  /mem|gpu-?cores?|ratio|priority|rdma|roce|infiniband|hostdev|sriov|efa|eni$|nic$|fuse|compute-domain/i;
const GPU = /^(nvidia|amd)\.com\/|gpu|mig|tpu|neuron|gaudi|ascend/i;

function toDevices([resource, count]: Devices): Devices[] {
  if (NOT_A_GPU.test(resource) || count === 0) return [];
  return [[resource, GPU.test(resource) ? count : NaN]];
}

/** Extended resources have a domain in their name, unlike cpu and memory. */
function limitedDevices({ resources }: Container): Devices[] {
  return Object.entries(resources.limits).flatMap(([name, count]) =>
    name.includes("/") ? toDevices([name, Number(count)]) : [],
  );
}

const exactRequest = z.object({
  deviceClassName: z.string(),
  allocationMode: z.literal("ExactCount").optional(),
  count: z.number().default(1),
});
const claimTemplate = z.object({
  spec: z.object({ spec: z.object({ devices: z.object({ requests: z.array(z.object({ exactly: exactRequest })) }) }) }),
});

/** What a claim of Dynamic Resource Allocation asks for. It is unknown if the claim is shared, open-ended or unreadable. */
async function claimedDevices(api: Kubernetes, namespace: string, name: string | undefined): Promise<Devices[]> {
  const unknown: Devices[] = [[name ?? "", NaN]];
  if (name === undefined) return unknown;
  const address = { group: "resource.k8s.io", version: "v1", plural: "resourceclaimtemplates", namespace, name };
  const handle = openHandle(api, address, `the ResourceClaimTemplate ${namespace}/${name}`);
  const requests = claimTemplate.safeParse(await handle.read().catch(() => undefined)).data?.spec.spec.devices.requests;
  return (
    requests?.flatMap(({ exactly }) =>
      toDevices([`${exactly.deviceClassName}.deviceclass.resource.k8s.io/devices`, exactly.count]),
    ) ?? unknown
  );
}

type FromTemplates = Pick<
  Workload,
  "gpusPerReplica" | "gpuResource" | "fingerprint" | "commandWords" | "hasProbe" | "gracePeriodSeconds"
>;

/** Describes one replica, from the templates of its pods. */
export async function describeTemplates(
  api: Kubernetes,
  namespace: string,
  templates: PodTemplate[],
): Promise<FromTemplates> {
  const specs = templates.map(({ spec }) => spec);
  const containers = specs.flatMap((spec) => spec.containers);
  const claims = specs.flatMap((spec) => spec.resourceClaims.map((claim) => claim.resourceClaimTemplateName));
  const claimed = new Map(
    await Promise.all(
      [...new Set(claims)].map(async (name) => [name, await claimedDevices(api, namespace, name)] as const),
    ),
  );
  const devices = [...containers.flatMap(limitedDevices), ...claims.flatMap((name) => claimed.get(name)!)];
  const gpus = devices.filter(([, count]) => count > 0);

  // A sidecar's image or probe says nothing about the model.
  const withDevices = containers.filter((each) => limitedDevices(each).length + each.resources.claims.length > 0);
  const serving = withDevices.length > 0 ? withDevices : containers;
  const setup = {
    containers: serving.map((each) => [each.image, each.command, each.args, limitedDevices(each)]),
    // These choose the kind of GPU.
    nodes: specs.map(({ nodeSelector, affinity }) => [nodeSelector, affinity?.nodeAffinity]),
    claims,
  };
  return {
    gpusPerReplica: gpus.length === 0 && devices.length > 0 ? undefined : sum(gpus, ([, count]) => count),
    gpuResource: gpus[0]?.[0],
    fingerprint: createHash("sha256").update(JSON.stringify(setup)).digest("hex").slice(0, 16),
    commandWords: serving.flatMap(({ command, args }) =>
      [...command, ...args].flatMap((text) => text.split(/[\s="']+/)),
    ),
    hasProbe: serving.some(({ readinessProbe, startupProbe }) => readinessProbe ?? startupProbe),
    gracePeriodSeconds: specs[0]?.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS,
  };
}
