import type { Target } from "../target.ts";
import { figure } from "../wording.ts";

/** Extra GPU-hours in a warm pool look like extra spending, so every comparison of costs has this note. */
export function warmPoolNote(targets: readonly Pick<Target, "pool">[]): string[] {
  if (!targets.some(({ pool }) => pool?.spare === "warm")) return [];
  return ["A pool with spare: warm fills GPUs that are paid for anyway. Its GPU-hours rise, but your bill does not."];
}

export function gpuHours({ gpusPerReplica = 1 }: Target, replicaHours: number): number {
  return replicaHours * gpusPerReplica;
}

/** Undefined when no price is set. */
export function cost(target: Target, replicaHours: number): number | undefined {
  return target.gpuHourPrice === undefined ? undefined : gpuHours(target, replicaHours) * target.gpuHourPrice;
}

export function money({ currency }: Pick<Target, "currency">, amount: number): string {
  // Adding zero turns -0 into 0.
  return `${(Math.round(amount) + 0).toLocaleString("en-US")} ${currency}`;
}

/** To a tenth of an hour at most, so that a rounding error never shows as a saving. */
export function hours(value: number): string {
  const size = figure(Number(Math.abs(value).toFixed(1)));
  return value < 0 && size !== "0" ? `-${size}` : size;
}

/** "96 GPU-hours (240 USD)" */
export function gpuHoursAndCost(gpuHours: number, cost: number | null | undefined, currency: string): string {
  return `${hours(gpuHours)} GPU-hours${typeof cost === "number" ? ` (${money({ currency }, cost)})` : ""}`;
}

export function spending(target: Target, replicaHours: number): string {
  return gpuHoursAndCost(gpuHours(target, replicaHours), cost(target, replicaHours), target.currency);
}
