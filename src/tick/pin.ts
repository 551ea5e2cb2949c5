import type { Pin } from "../floor/autoscaler.ts";
import { tickOf } from "../target.ts";
import { counted } from "../wording.ts";
import { grantAlone } from "./allocate.ts";
import { decide, type Situation } from "./decide.ts";
import { propose } from "./propose.ts";
import type { Decision, Forecast, Proposal } from "./types.ts";

/** The forecast is that of the last tick. The load may have grown since, and the replicas that serve it are kept. */
function withLoad(proposal: Proposal, loadReplicas: number, floor: number): Proposal {
  const replicas = Math.min(loadReplicas, floor);
  if (loadReplicas <= (proposal.state.loadReplicas ?? 0)) return proposal;
  const message = `The present load needs ${counted(loadReplicas, "replica")}.`;
  const claim =
    replicas > (proposal.claim?.replicas ?? 0)
      ? { replicas, reason: "present-load" as const, message }
      : proposal.claim;
  return { ...proposal, claim, state: { ...proposal.state, loadReplicas } };
}

/** The usual decision with a new pin or none, so that the pin and the floor change in one patch. */
export function decideWithPin(situation: Situation, forecast: Forecast, pin: Pin | null, loadReplicas = 0): Decision {
  const { target, autoscaler, nowMs } = situation;
  // A person's command is never a stale tick, even from a machine whose clock is behind. It applies whichever install owns the object.
  const state = autoscaler.state && {
    ...autoscaler.state,
    tickMs: Math.min(autoscaler.state.tickMs, tickOf(target, nowMs)),
  };
  const changed = {
    ...situation,
    notices: [],
    autoscaler: { ...autoscaler, state, pin: pin ?? undefined, otherInstall: undefined, notices: [] },
  };
  const proposal = withLoad(propose(changed, forecast), loadReplicas, autoscaler.value ?? 0);
  const decision = decide(changed, proposal, grantAlone(proposal, changed));
  const change = decision.change ?? { value: autoscaler.value, state };
  const tickMs = Math.max(autoscaler.state?.tickMs ?? 0, change.state?.tickMs ?? 0);
  return { ...decision, change: { ...change, state: change.state && { ...change.state, tickMs }, pin } };
}
