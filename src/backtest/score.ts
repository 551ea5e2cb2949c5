import type { Simulation } from "./simulate.ts";

export interface Score {
  replicaHours: number;
  /** The share of demand that found no ready replica. */
  unserved: number;
  minutesShort: number;
  /** Idle and unserved replica-hours, each at its price, for each replica-hour of demand. Lower is better. */
  waste: number;
}

/** Minutes with unknown demand are left out. A coverage of 0.95 says that an unserved hour is as bad as 19 idle ones. */
export function scoreSimulation(load: Float64Array, { replicas, ready }: Simulation, coverage: number): Score {
  let [paid, wanted, missed, minutesShort] = [0, 0, 0, 0];
  for (let minute = 0; minute < load.length; minute++) {
    const demand = load[minute]!;
    if (Number.isNaN(demand)) continue;
    paid += replicas[minute]!;
    wanted += demand;
    missed += Math.max(0, demand - ready[minute]!);
    if (demand > ready[minute]!) minutesShort++;
  }
  const idle = paid - (wanted - missed);
  const waste = (idle + (missed * coverage) / (1 - coverage)) / Math.max(wanted, 1);
  return { replicaHours: paid / 60, unserved: wanted > 0 ? missed / wanted : 0, minutesShort, waste };
}

export function countChanges(floors: readonly number[]): number {
  return floors.filter((floor, tick) => tick > 0 && floor !== floors[tick - 1]).length;
}
