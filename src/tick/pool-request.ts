import { max } from "d3-array";
import { floorsInEffect } from "../floor/autoscaler.ts";
import { holdingOf } from "../pool/holding.ts";
import type { Request } from "../pool/request.ts";
import type { Member } from "../pool/types.ts";
import { expectedLateRps } from "../forecast/sizing.ts";
import { peakIn } from "../series.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { decide } from "./decide.ts";

/** A cold start this long makes a running replica worth twice a new one. */
const DOUBLING_COLD_START_MS = 5 * MINUTE_MS;
/** Samples that are this far behind those of the other members have stopped. */
const LONGEST_LAG_MS = 5 * MINUTE_MS;

type Needs = Pick<Request, "load" | "expected" | "wanted" | "isBlind" | "plausiblePeak" | "lateWith">;
type Holdings = Pick<Request, "held" | "fixed" | "asked" | "committed" | "draining">;

/** The floor that `decide` would choose for a grant of this size. So every rule and cap of the floor applies here too. */
function floorFor({ observation, proposal }: Member, replicas: number): number {
  return decide(observation, proposal, { claim: { replicas, reason: "forecast", message: "" }, notices: [] }).floor;
}

function needsOf(
  { observation: { target, history }, forecast, proposal }: Member,
  limit: number,
  newestMs: number,
): Needs {
  const wanted = Math.min(limit, proposal.claim?.replicas ?? 0);
  const { capacityRps } = target;
  // With no forecast to weigh it by, a floor that is being held counts as load.
  if (forecast.kind !== "forecast" || capacityRps === undefined || !proposal.claim) {
    return { load: wanted, expected: wanted, wanted, isBlind: false, plausiblePeak: 0, lateWith: () => 0 };
  }
  const { demand, outage } = forecast;
  const load = Math.min(wanted, proposal.state.loadReplicas ?? 0);
  const pastDay = { fromMs: demand.timeMs - DAY_MS, toMs: demand.load.timeMs };
  const pastDayRps = (history.demand && peakIn(history.demand, pastDay)) ?? 0;
  const peakRps = Math.max(proposal.upperRps ?? 0, pastDayRps);
  const isBehind = newestMs - demand.load.timeMs >= Math.max(LONGEST_LAG_MS, 2 * (history.demand?.stepMs ?? 0));
  return {
    load,
    expected: Math.max(load, Math.min(wanted, Math.ceil(demand.expectedRps / capacityRps))),
    wanted,
    isBlind: (demand.hasGap || isBehind) && !outage,
    plausiblePeak: wanted > 0 || pastDayRps > 0 ? Math.max(0.5, peakRps / capacityRps) : 0,
    lateWith: (replicas) => expectedLateRps(demand, capacityRps, replicas) / capacityRps,
  };
}

function holdingsOf({ observation, heldReplicas }: Member): Holdings {
  const { autoscaler, workload, nowMs } = observation;
  const floor = autoscaler.value ?? 0;
  const assumed = heldReplicas ?? floor;
  const pods = heldReplicas === undefined ? workload : undefined;
  const { held, asked, draining } = pods ? holdingOf(pods) : { held: assumed, asked: assumed, draining: 0 };
  const highestFloor = Math.max(...floorsInEffect(autoscaler, nowMs));
  return {
    held,
    // A rolling update's extra pod needs room too, but it does not show that the HPA wants more than the floor.
    fixed: (pods?.desiredReplicas ?? assumed) > highestFloor ? held : 0,
    asked: asked > highestFloor ? asked : 0,
    committed: Math.max(held, floor),
    draining,
  };
}

function requestOf(member: Member, newestMs: number): Request {
  const { priority, coldStartMs, gpusPerReplica = 0 } = member.observation.target;
  const limit = floorFor(member, Infinity);
  return {
    gpusPerReplica,
    priority,
    base: floorFor(member, 0),
    limit,
    keepFactor: 1 + coldStartMs / DOUBLING_COLD_START_MS,
    ...holdingsOf(member),
    ...needsOf(member, limit, newestMs),
  };
}

export function requestsOf(members: readonly Member[]): Request[] {
  const newestMs = max(members, ({ forecast }) => (forecast.kind === "forecast" ? forecast.demand.load.timeMs : NaN));
  return members.map((member) => requestOf(member, newestMs ?? 0));
}

/** For a member whose replicas Forewarm cannot change. It counts at what it holds, and asks for no forecast floor. */
export function asItStands(request: Request, fixed: number): Request {
  return { ...request, fixed, base: 0, limit: 0, load: 0, expected: 0, wanted: 0 };
}
