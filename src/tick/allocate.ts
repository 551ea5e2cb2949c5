import type { Grant, Proposal } from "./types.ts";

/** Every target is granted what it proposes. */
export function allocate(proposals: readonly Proposal[]): Grant[] {
  return proposals.map(({ claim }) => ({ claim, notices: [] }));
}
