import { Pushgateway } from "@prometheus-io/client";
import pMap from "p-map";
import { SECOND_MS } from "../time.ts";
import { registryOf } from "./registry.ts";
import type { Snapshot } from "./snapshot.ts";

const TIMEOUT_MS = 5 * SECOND_MS;

/** A group for each target, added to rather than replaced, so that a failed run leaves the last success standing. */
export async function push(url: string, snapshots: readonly Snapshot[]): Promise<void> {
  const pushOne = (snapshot: Snapshot): Promise<unknown> =>
    new Pushgateway(url, { signal: AbortSignal.timeout(TIMEOUT_MS) }, registryOf([snapshot])).pushAdd({
      jobName: "forewarm",
      groupings: { target: snapshot.target },
    });
  await pMap(snapshots, pushOne, { concurrency: 4 });
}
