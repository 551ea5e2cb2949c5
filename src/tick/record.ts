import { hasCode, messageOf } from "../errors.ts";
import type { Pin } from "../floor/autoscaler.ts";
import type { Notice } from "../floor/reasons.ts";
import { type TargetResult, withNotices } from "../floor/result.ts";
import { addTick } from "../journal/count.ts";
import type { EarlierRun } from "../journal/earlier.ts";
import { mergeEntries, resultEntry, tickEntry } from "../journal/entries.ts";
import type { Entry, Recent } from "../journal/types.ts";
import { saveHistory } from "../store/history.ts";
import type { Journal } from "../store/journal-parts.ts";
import { editRecent, writeTick } from "../store/journal-write.ts";
import type { TargetConfig } from "../target.ts";
import type { Services } from "./services.ts";
import type { Observation } from "./types.ts";

// Each of these comes after the patch and never throws, so a failure here cannot stop a floor.

async function writeJournal(
  { store }: Services,
  { object }: TargetConfig,
  write: (journal: Journal) => Promise<void>,
): Promise<Notice[]> {
  try {
    if (object) await write({ store, object });
    return [];
  } catch (error) {
    if (hasCode(error, "no-cluster")) return [];
    const message = `${messageOf(error)} Until then, \`forewarm why\` and the reports may miss decisions.`;
    return [{ code: "journal-unavailable", message }];
  }
}

function counting(observation: Observation, result: TargetResult, inPool?: EarlierRun): (recent: Recent) => Recent {
  return (recent) => addTick(recent, observation, tickEntry(observation, result), inPool);
}

function adding(entry: Entry): (recent: Recent) => Recent {
  return (recent) => ({ ...recent, entries: mergeEntries(recent.entries, [entry]) });
}

/** Stores the decision, and what was read and learned. */
export async function record(
  services: Services,
  observation: Observation,
  result: TargetResult,
  inPool?: EarlierRun,
): Promise<TargetResult> {
  const { target, history, stored, pods, nowMs } = observation;
  const notices = await Promise.all([
    history.toStore ? saveHistory(services.store, stored, { ...history.toStore, starts: pods.starts }, nowMs) : [],
    writeJournal(services, target, (journal) => writeTick(journal, nowMs, counting(observation, result, inPool))),
  ]);
  return withNotices(result, notices.flat());
}

/**
 * Stores a tick that failed. If it had read the pods, their GPU-hours still count. Its result is unchanged, because the
 * failure is what needs attention.
 */
export async function recordFailure(
  services: Services,
  config: TargetConfig,
  result: TargetResult,
  nowMs: number,
  observation?: Observation,
  inPool?: EarlierRun,
): Promise<TargetResult> {
  const add = observation ? counting(observation, result, inPool) : adding(resultEntry(result, "tick", nowMs));
  await writeJournal(services, config, (journal) => writeTick(journal, nowMs, add));
  return result;
}

/** Stores what a person's command did. It never starts a journal, because `restore --all` does not know where they are kept. */
export async function recordCommand(
  services: Services,
  config: TargetConfig,
  result: TargetResult,
  nowMs: number,
  command: Exclude<Entry["source"], "tick">,
  pin?: Pin,
): Promise<TargetResult> {
  const add = adding(resultEntry(result, command, nowMs, pin));
  return withNotices(result, await writeJournal(services, config, (journal) => editRecent(journal, add)));
}
