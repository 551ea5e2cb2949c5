import type { Supply } from "../../pool/types.ts";
import { inThePast, replay } from "../../tick/replay.ts";
import type { Forecast } from "../../tick/types.ts";
import { MINUTE_MS } from "../../time.ts";
import type { Replayable } from "../result.ts";
import { type Scenario, withFloors } from "../scenario.ts";
import { type Simulated, startSimulation } from "../simulation/simulate.ts";

/**
 * Returns a function that replays Forewarm on a pool's members, and gives them back with their floors. The allocation
 * sees the replicas that the simulated HPAs hold, as it would in a cluster. Each forecast is made once, however often
 * the function is called.
 */
export function poolReplayer(
  observations: readonly Replayable[],
  onTick: (timeMs: number, gpus: number) => void,
): (scenarios: readonly Scenario[], supply: Supply) => Simulated[] {
  const members = observations.map((observation) => {
    const past = inThePast(observation, observation.series);
    const made = new Map<number, Forecast>();
    const forecastAt = (tickMs: number): Forecast =>
      made.get(tickMs) ?? made.set(tickMs, past.forecastAt(tickMs)).get(tickMs)!;
    return { ...past, forecastAt };
  });
  return (scenarios, supply) => {
    const { range } = scenarios[0]!;
    const floors = scenarios.map((): number[] => []);
    const targets = scenarios.map((scenario, index) => withFloors(scenario, floors[index]!));
    const simulation = startSimulation(targets, supply.gpus - supply.takenGpus);
    const replayed = members.map((member, index) => ({
      ...member,
      heldAt(tickMs: number): number {
        const minute = (tickMs - range.fromMs) / MINUTE_MS;
        simulation.runUntil(minute);
        return simulation.timelines[index]!.replicas[minute - 1] ?? 0;
      },
    }));
    for (const ticks of replay(replayed, range, supply)) {
      ticks.forEach(({ decision }, index) => floors[index]!.push(decision.floor));
      onTick(ticks[0]!.timeMs, supply.gpus);
    }
    return targets;
  };
}
