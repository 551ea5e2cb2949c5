import pMap from "p-map";
import type { Candidate, Unreadable } from "../config/draft.ts";
import { messageOf } from "../errors.ts";
import { userValueOf } from "../floor/ownership.ts";
import type { ObjectReference } from "../target.ts";
import type { Cluster } from "./services.ts";

async function describe(cluster: Cluster, object: ObjectReference): Promise<Candidate | Unreadable> {
  try {
    const autoscaler = await cluster.read(object);
    const { live, refusal } = autoscaler;
    const workload = await cluster.readWorkload(live).catch(() => undefined);
    const { cronTriggers = [] } = live.scaling;
    return {
      object,
      resting: userValueOf(autoscaler) ?? 0,
      workloadName: live.workload.name,
      workload,
      refusal,
      cronTriggers,
    };
  } catch (error) {
    return { object, problem: messageOf(error) };
  }
}

/** Reads autoscalers that could become targets, with their workloads. One that cannot be read stops no other. */
export async function readCandidates(
  cluster: Cluster,
  objects: readonly ObjectReference[],
): Promise<{ candidates: Candidate[]; unreadable: Unreadable[] }> {
  const described = await pMap(objects, (object) => describe(cluster, object), { concurrency: 8 });
  return {
    candidates: described.filter((each) => "resting" in each),
    unreadable: described.filter((each) => "problem" in each),
  };
}
