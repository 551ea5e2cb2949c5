import { Pushgateway } from "@prometheus-io/client";
import pMap from "p-map";
import { httpAgent } from "../http.ts";
import { SECOND_MS } from "../time.ts";
import { registryOf } from "./registry.ts";
import type { Snapshot } from "./snapshot.ts";

const TIMEOUT_MS = 5 * SECOND_MS;

/** Pushes a group for each target. Groups are added to, not replaced, so a failed run keeps the last success time. */
export async function push(url: string, snapshots: readonly Snapshot[]): Promise<void> {
  const agent = await httpAgent(TIMEOUT_MS);
  const pushOne = (snapshot: Snapshot): Promise<unknown> =>
    new Pushgateway(url, { agent, signal: AbortSignal.timeout(TIMEOUT_MS) }, registryOf([snapshot])).pushAdd({
      jobName: "forewarm",
      groupings: { target: snapshot.target },
    });
  await pMap(snapshots, pushOne, { concurrency: 4 });
}
