import type { Pin } from "../floor/autoscaler.ts";
import { tickOf } from "../target.ts";
import { grantAlone } from "./allocate.ts";
import { decide, type Situation } from "./decide.ts";
import { propose } from "./propose.ts";
import type { Decision, Forecast } from "./types.ts";

/** The usual decision with a new pin or none, so that the pin and the floor change in one patch. */
export function decideWithPin(situation: Situation, forecast: Forecast, pin: Pin | null): Decision {
  const { target, autoscaler, nowMs } = situation;
  // A person's command is never a stale tick, even from a machine whose clock is behind. It applies whichever install owns the object.
  const state = autoscaler.state && {
    ...autoscaler.state,
    tickMs: Math.min(autoscaler.state.tickMs, tickOf(target, nowMs)),
  };
  const changed = {
    target,
    nowMs,
    notices: [],
    autoscaler: { ...autoscaler, state, pin: pin ?? undefined, otherInstall: undefined, notices: [] },
  };
  const proposal = propose(changed, forecast);
  const decision = decide(changed, proposal, grantAlone(proposal, changed));
  const change = decision.change ?? { value: autoscaler.value, state };
  const tickMs = Math.max(autoscaler.state?.tickMs ?? 0, change.state?.tickMs ?? 0);
  return { ...decision, change: { ...change, state: change.state && { ...change.state, tickMs }, pin } };
}
