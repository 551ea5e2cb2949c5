import { TargetError } from "../errors.ts";
import type { FloorState, FloorValue, Pin } from "../floor/autoscaler.ts";
import { decodePin, decodeState, encodePin, encodeState } from "./annotations.ts";
import type { StoreContent, StoreEntry } from "./store.ts";

/** The store's copy of an autoscaler's annotations. For kinds that must not be annotated, it is the only copy. */
export interface StateCopy {
  state?: FloorState | undefined;
  /** Written before a patch. It applies only if the object shows that the patch succeeded. */
  next?: FloorState | undefined;
  pin?: Pin | undefined;
}

const VERSION = 1;

export function encodeCopy({ state, next, pin }: StateCopy): StoreContent {
  const text = {
    version: String(VERSION),
    ...(state && { state: encodeState(state) }),
    ...(next && { next: encodeState(next) }),
    ...(pin && { pin: encodePin(pin) }),
  };
  return { text, binary: {} };
}

/** The state and pin that go with the floor that the object has now. */
export function decodeCopy({ text, place }: StoreEntry, value: FloorValue): StateCopy {
  if (Number(text.version) > VERSION) {
    throw new TargetError("bad-annotation", `A newer Forewarm wrote ${place}. Upgrade this one.`);
  }
  const [state, next] = [text.state, text.next].map((stored) =>
    stored === undefined ? undefined : decodeState(stored, `The state in ${place}`),
  );
  return { state: next?.written === value ? next : state, pin: decodePin(text.pin).pin };
}
