import { group, max } from "d3-array";
import type { Notice } from "../floor/reasons.ts";
import { HOUR_MS, type TimeRange } from "../time.ts";
import { counted, dayAndTime, nameList } from "../wording.ts";
import type { Target } from "../target.ts";
import type { PoolShare } from "./types.ts";

/** A time in which a pool has too few GPUs for its members' expected demand. */
export interface Shortage extends TimeRange {
  pool: string;
  /** The most that it is short by. */
  shortGpus: number;
  /** The targets that get fewer replicas than their expected demand needs. */
  givesWay: string[];
  message: string;
}

interface PlannedMember {
  target: Target;
  timeline: readonly { timeMs: number; pool?: PoolShare | undefined }[];
}

const NAMES_SHOWN = 5;
/** Demand that hovers at the pool's size is one shortage, not many. */
const LONGEST_BREAK_MS = HOUR_MS;

export function givesWay({ grantedReplicas, neededReplicas }: PoolShare): boolean {
  return grantedReplicas < neededReplicas;
}

function describe({ name, gpus }: PoolShare, when: string, shortGpus: number, names: readonly string[]): string {
  const short = `The pool ${name} (${counted(gpus, "GPU")}) is short by ${counted(shortGpus, "GPU")} ${when}.`;
  if (names.length === 0) {
    return `${short} Resting floors, schedules, pins, HPAs and other workloads already ask for more than it has. Add GPUs, or lower those.`;
  }

  return `${short} These get fewer replicas than they need: ${nameList(names, NAMES_SHOWN)}. Add GPUs, or change priorities.`;
}

/** For one tick. `untilMs` is the end of the time that it covers. */
export function shortNotice(share: PoolShare, names: readonly string[], untilMs: number, timezone: string): Notice {
  const when = `for the demand expected by ${dayAndTime(untilMs, timezone)}`;
  return { code: "pool-short", message: describe(share, when, share.shortGpus, names) };
}

function shortagesOf(members: readonly PlannedMember[]): Shortage[] {
  const { target, timeline } = members[0]!;
  const runs: number[][] = [];
  for (const [index, { timeMs, pool }] of timeline.entries()) {
    if (!pool?.shortGpus) continue;
    const run = runs.at(-1);
    if (run && timeMs - timeline[run.at(-1)!]!.timeMs <= LONGEST_BREAK_MS) run.push(index);
    else runs.push([index]);
  }
  return runs.map((run) => {
    const [first, last] = [timeline[run[0]!]!, timeline[run.at(-1)!]!];
    const [fromMs, toMs] = [first.timeMs, last.timeMs + target.intervalMs];
    const shortGpus = max(run, (index) => timeline[index]!.pool!.shortGpus)!;
    const names = members
      .filter((member) => run.some((index) => givesWay(member.timeline[index]!.pool!)))
      .map((member) => member.target.name);
    const when = `at worst, from ${dayAndTime(fromMs, target.timezone)} to ${dayAndTime(toMs, target.timezone)} (${target.timezone})`;
    const message = describe(first.pool!, when, shortGpus, names);
    return { pool: first.pool!.name, fromMs, toMs, shortGpus, givesWay: names, message };
  });
}

/** The shortages that the plans foresee, pool by pool. Plans of targets that are in no pool are ignored. */
export function shortagesAhead(plans: readonly PlannedMember[]): Shortage[] {
  const pooled = plans.filter(({ timeline }) => timeline[0]?.pool);
  return [...group(pooled, ({ timeline }) => timeline[0]!.pool!.name).values()].flatMap(shortagesOf);
}
