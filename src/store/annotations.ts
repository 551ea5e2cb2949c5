import { z } from "zod";
import { TargetError } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { FloorState, Pin } from "../floor/autoscaler.ts";
import { isoTime } from "../time.ts";

export const STATE_ANNOTATION = "forewarm/state";
export const PIN_ANNOTATION = "forewarm/pin";
const VERSION = 1;

const count = z.int().nonnegative();
const time = z.iso
  .datetime({ offset: true })
  .or(z.iso.datetime({ offset: true, precision: -1 }))
  .transform((text) => Date.parse(text));

const storedState = z.object({
  version: z.literal(VERSION),
  userValue: count.nullable(),
  written: count.nullable(),
  movedAt: time.optional(),
  movedFrom: count.optional(),
  tick: time,
  forecastFloor: count.optional(),
  loadReplicas: count.optional(),
  troubleSince: time.optional(),
  excessReplicas: count.optional(),
  reverts: count.default(0),
  raisedAt: time.optional(),
  contestedUntil: time.optional(),
  manifestValue: count.optional(),
});

// People type this one, so they may leave the version out.
const storedPin = z.object({
  version: z.literal(VERSION).optional(),
  replicas: count,
  until: time,
  by: z.string().optional(),
  reason: z.string().optional(),
});

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function optionalTime(timeMs: number | undefined): string | undefined {
  return timeMs === undefined ? undefined : isoTime(timeMs);
}

export function encodeState(state: FloorState): string {
  const { userValue, written, forecastFloor, loadReplicas } = state;
  return JSON.stringify({
    version: VERSION,
    userValue,
    written,
    movedAt: optionalTime(state.movedAtMs),
    movedFrom: state.movedFrom,
    tick: isoTime(state.tickMs),
    forecastFloor,
    loadReplicas,
    troubleSince: optionalTime(state.troubleSinceMs),
    excessReplicas: state.excessReplicas,
    reverts: state.reverts || undefined,
    raisedAt: optionalTime(state.raisedAtMs),
    contestedUntil: optionalTime(state.contestedUntilMs),
    manifestValue: state.manifestValue,
  } satisfies z.input<typeof storedState>);
}

/** An unreadable state is never overwritten: it may be the only trace of the user's own value. */
export function decodeState(text: string, place = `The annotation ${STATE_ANNOTATION}`): FloorState {
  const stored = parseJson(text);
  const { data } = storedState.safeParse(stored);
  if (!data) {
    const isNewer = z.object({ version: z.number().gt(VERSION) }).safeParse(stored).success;
    const advice = isNewer
      ? "was written by a newer Forewarm. Upgrade this one."
      : "is damaged. Set the minimum to your own resting value, then remove it.";
    throw new TargetError("bad-annotation", `${place} ${advice}`);
  }
  const { userValue, written, forecastFloor, loadReplicas, reverts } = data;
  return {
    userValue,
    written,
    movedAtMs: data.movedAt,
    movedFrom: data.movedFrom,
    tickMs: data.tick,
    forecastFloor,
    loadReplicas,
    troubleSinceMs: data.troubleSince,
    excessReplicas: data.excessReplicas,
    reverts,
    raisedAtMs: data.raisedAt,
    contestedUntilMs: data.contestedUntil,
    manifestValue: data.manifestValue,
  };
}

export function encodePin({ replicas, untilMs, by, reason }: Pin): string {
  return JSON.stringify({ version: VERSION, replicas, until: isoTime(untilMs), by, reason });
}

export function decodePin(text: string | undefined): { pin?: Pin; notices: Notice[] } {
  if (text === undefined) return { notices: [] };
  const { data } = storedPin.safeParse(parseJson(text));
  if (data)
    return { pin: { replicas: data.replicas, untilMs: data.until, by: data.by, reason: data.reason }, notices: [] };
  const example = '{"replicas":6,"until":"2027-01-04T18:00:00Z"}';
  const message = `The annotation ${PIN_ANNOTATION} is ignored. Write it like ${example}, or run \`forewarm unpin\`.`;
  return { notices: [{ code: "bad-pin", message }] };
}
