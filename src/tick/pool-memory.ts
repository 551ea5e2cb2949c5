import { saveHistory } from "../store/history.ts";
import type { Services } from "./services.ts";
import type { Observation } from "./types.ts";

// The members of a pool wait in memory until all of them are read, and their raw samples take megabytes each.

/** Keeps the demand, and the one measurement that the journal needs. */
export function withoutRawSamples(observation: Observation): Observation {
  const { measurements, ...history } = observation.history;
  const replicas = measurements?.columns.replicas;
  const kept = replicas && { startMs: measurements.startMs, length: measurements.length, columns: { replicas } };
  return {
    ...observation,
    history: { ...history, toStore: undefined, ...(kept && { measurements: kept }) },
    stored: { notices: [] },
  };
}

/**
 * Stores a pool member's history before its floor is set, so that it need not be kept. After the deadline for reading,
 * the floors come first and nothing is stored. Other targets are returned as they are.
 */
export async function storeEarly(
  { store }: Services,
  observation: Observation,
  signal: AbortSignal,
): Promise<Observation> {
  const { target, history, stored, pods, nowMs } = observation;
  if (!target.pool) return observation;
  const toStore = signal.aborted ? undefined : history.toStore;
  const notices = toStore ? await saveHistory(store, stored, { ...toStore, starts: pods.starts }, nowMs) : [];
  return withoutRawSamples({ ...observation, notices: [...observation.notices, ...notices] });
}
