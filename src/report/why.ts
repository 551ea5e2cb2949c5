import type { Entry } from "../journal/types.ts";
import type { Explanation, FloorChange } from "../journal/why.ts";
import { isoTime, SECOND_MS } from "../time.ts";
import { counted, dateAndTime, dayAndTime, rate, span } from "../wording.ts";
import { type Colors, noticeLines, table } from "./terminal.ts";

const ACTORS: Record<FloorChange["source"], string> = {
  tick: "a tick",
  pin: "forewarm pin",
  unpin: "forewarm unpin",
  restore: "forewarm restore",
  other: "someone else, before this tick",
};

function headline({ entry, decided, atMs, timezone, hasGap, foundLater }: Explanation): string {
  const when = `${dateAndTime(atMs, timezone)} (${timezone})`;
  if (!entry) return `there is no record for ${when}, or for the 24 hours before it.`;
  if (!decided) return `no floor was set in the 24 hours before ${when}.`;
  const isCertain = entry === decided && !hasGap && !foundLater;
  const observed =
    decided.floor === decided.applied
      ? ""
      : ` Forewarm would have set ${decided.floor}, but it was only observing or was not allowed to.`;
  return `at ${when}, ${isCertain ? "the floor" : "the last recorded floor"} was ${decided.applied}.${observed}`;
}

function otherClaims({ claims = [], reason }: Entry): string | undefined {
  const others = claims.filter((claim) => claim.reason !== reason);
  return others.map((claim) => `${counted(claim.replicas, "replica")} (${claim.reason})`).join(", ");
}

function demand({ seenRps, expectedRps, upperRps }: Entry): string {
  return [
    seenRps !== undefined && `${rate(seenRps)} seen`,
    expectedRps !== undefined && `${rate(expectedRps)} expected`,
    upperRps !== undefined && `upper forecast ${rate(upperRps)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function replicas({ running, ready, capacityRps, coldStartSeconds }: Entry): string {
  return [
    running !== undefined && `${running} running before the decision, ${ready} ready`,
    capacityRps !== undefined && `capacity ${rate(capacityRps)} each`,
    coldStartSeconds !== undefined && `cold start ${span(coldStartSeconds * SECOND_MS)}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function grant({ pool }: Entry): string | undefined {
  if (!pool) return undefined;
  const short = pool.shortGpus > 0 ? `, and was ${counted(pool.shortGpus, "GPU")} short` : "";
  return `${pool.name} granted ${counted(pool.grantedReplicas, "replica")} (${pool.wantedReplicas} wanted)${short}`;
}

/** Each fact has a label. Those that were not recorded are left out. */
function facts({ described, hasGap, foundLater, timezone }: Explanation, entry: Entry): [string, string][] {
  const at = (timeMs: number): string => dayAndTime(timeMs, timezone);
  const earlier =
    described && described !== entry ? `The same as at ${at(described.timeMs)}, when the record said: ` : "";
  const all: [string, string | false | undefined][] = [
    [entry.floor === undefined ? "Failed" : "Reason", `${entry.reason}: ${earlier}${described?.message ?? ""}`],
    ["Recorded", `${at(entry.timeMs)}, by ${ACTORS[entry.source]}`],
    ["Gap", hasGap && "Later ticks are missing. Forewarm did not run then, or could not write its journal."],
    ["Edited", foundLater && `By ${at(foundLater.timeMs)}, someone else had set the floor to ${foundLater.floor}.`],
    ["Other claims", otherClaims(entry)],
    ["Demand", demand(entry)],
    ["Replicas", replicas(entry)],
    ["Pool", grant(entry)],
    ...(entry.notices ?? []).map((notice): [string, string] => ["Notice", `${notice.code}: ${notice.message}`]),
  ];
  return all.filter((fact): fact is [string, string] => Boolean(fact[1]));
}

function changeTable({ before, after, timezone }: Explanation, colors: Colors): string[] {
  const rows = [...before, ...after].map(({ timeMs, source, from, to, reason }) => [
    dayAndTime(timeMs, timezone),
    to === undefined ? "failed" : from === undefined || from === to ? String(to) : `${from} -> ${to}`,
    reason,
    ACTORS[source],
  ]);
  return rows.length > 0 ? ["", table(["Changes", "Floor", "Reason", "By"], rows, [], colors)] : [];
}

export function whyText(explanation: Explanation, colors: Colors): string {
  const { name, entry, notices } = explanation;
  const lines = entry
    ? facts(explanation, entry).map(([label, text]) => `  ${colors.dim(label.padEnd(14))}${text}`)
    : ["  The journal begins with the first `forewarm run`, and keeps ticks for five weeks."];
  return [
    `${colors.bold(name)}: ${headline(explanation)}`,
    ...noticeLines(notices, "", colors),
    ...lines,
    ...changeTable(explanation, colors),
  ].join("\n");
}

function withTime<Timed extends { timeMs: number }>({ timeMs, ...rest }: Timed): object {
  return { time: isoTime(timeMs), ...rest };
}

export function whyJson(explanation: Explanation): object {
  const { name, status, notices, atMs, entry, decided, described, hasGap, foundLater, before, after } = explanation;
  return {
    name,
    status,
    at: isoTime(atMs),
    floor: decided?.applied ?? null,
    reason: entry?.reason ?? null,
    message: described?.message ?? null,
    record: entry ? withTime(entry) : null,
    hasGap,
    foundLater: foundLater && withTime(foundLater),
    changes: [...before, ...after].map(withTime),
    notices,
  };
}
