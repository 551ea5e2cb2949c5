import { type TargetResult, withNotices } from "../floor/result.ts";
import { saveHistory } from "../store/history.ts";
import type { Services } from "./services.ts";
import type { Observation } from "./types.ts";

/** Stores what was read and learned. It comes after the patch, so a failure here cannot stop a floor. */
export async function record(
  { store }: Services,
  { history, stored, pods, nowMs }: Observation,
  result: TargetResult,
): Promise<TargetResult> {
  if (!history.toStore) return result;
  return withNotices(result, await saveHistory(store, stored, { ...history.toStore, starts: pods.starts }, nowMs));
}
