import { max } from "d3-array";
import { floorsInEffect } from "../floor/autoscaler.ts";
import { countedFloor, holdingOf } from "../pool/holding.ts";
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
type Holdings = Pick<Request, "held" | "fixed" | "asked" | "surge" | "committed" | "draining">;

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
  const { target, autoscaler, workload, nowMs } = observation;
  const floor = autoscaler.value ?? 0;
  const assumed = heldReplicas ?? countedFloor(target, floor);
  const { held, asked, surge, draining } =
    workload && heldReplicas === undefined
      ? holdingOf(workload)
      : { held: assumed, asked: assumed, surge: 0, draining: 0 };
  const isAboveFloor = asked > Math.max(...floorsInEffect(autoscaler, nowMs));
  return {
    held,
    fixed: isAboveFloor ? held : 0,
    asked: isAboveFloor ? asked : 0,
    surge,
    committed: Math.max(held, countedFloor(target, floor)),
    draining,
  };
}

function requestOf(member: Member, newestMs: number): Request {
  const { target } = member.observation;
  const { priority, coldStartMs, gpusPerReplica = 0 } = target;
  const holdings = holdingsOf(member);
  const limit = countedFloor(target, floorFor(member, Infinity), holdings.held);
  return {
    gpusPerReplica,
    priority,
    base: Math.min(limit, floorFor(member, 0)),
    limit,
    keepFactor: 1 + coldStartMs / DOUBLING_COLD_START_MS,
    ...holdings,
    ...needsOf(member, limit, newestMs),
  };
}

export function requestsOf(members: readonly Member[]): Request[] {
  const newestMs = max(members, ({ forecast }) => (forecast.kind === "forecast" ? forecast.demand.load.timeMs : NaN));
  return members.map((member) => requestOf(member, newestMs ?? 0));
}

/** For a member whose replicas Forewarm cannot change. It counts at what it holds, and its floor stays within `limit`. */
export function asItStands(request: Request, fixed: number, limit: number): Request {
  const within = (key: "base" | "limit" | "load" | "expected" | "wanted"): number => Math.min(request[key], limit);
  const needs = { load: within("load"), expected: within("expected"), wanted: within("wanted") };
  return { ...request, ...needs, fixed, base: within("base"), limit: within("limit") };
}
