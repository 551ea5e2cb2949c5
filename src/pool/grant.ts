import type { Claim, Notice } from "../floor/reasons.ts";
import type { Grant } from "../tick/types.ts";
import { counted } from "../wording.ts";
import type { Request } from "./request.ts";
import type { Share } from "./share.ts";

/** Puts a share into words. `claim` is what the member's forecast asked for, before any cap. */
export function grantOf(pool: string, claim: Claim | undefined, request: Request, share: Share): Grant {
  const { wanted, base } = request;
  if (!claim) return { notices: [] };
  if (share.floor > Math.max(wanted, base)) {
    const spare = `The pool ${pool} has spare GPUs, so the floor is ${share.floor} to keep more replicas warm.`;
    return { claim: { replicas: share.floor, reason: "spare", message: `${claim.message} ${spare}` }, notices: [] };
  }
  if (share.floor >= wanted) return { claim, notices: [] };
  const room = `The pool ${pool} has room for a floor of only ${counted(share.floor, "replica")}.`;
  const capped: Notice = { code: "capped-by-pool", message: `${claim.message} ${room}` };
  return {
    claim: { replicas: share.floor, reason: capped.code, message: capped.message },
    notices: share.counted < wanted ? [capped] : [],
  };
}
