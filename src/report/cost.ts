import type { Target } from "../target.ts";
import { figure } from "../wording.ts";

export function gpuHours({ gpusPerReplica = 1 }: Target, replicaHours: number): number {
  return replicaHours * gpusPerReplica;
}

/** Undefined when no price is set. */
export function cost(target: Target, replicaHours: number): number | undefined {
  return target.gpuHourPrice === undefined ? undefined : gpuHours(target, replicaHours) * target.gpuHourPrice;
}

export function money({ currency }: Pick<Target, "currency">, amount: number): string {
  return `${Math.round(amount).toLocaleString("en-US")} ${currency}`;
}

/** "96 GPU-hours (240 USD)" */
export function spending(target: Target, replicaHours: number): string {
  const amount = cost(target, replicaHours);
  return `${figure(gpuHours(target, replicaHours))} GPU-hours${amount === undefined ? "" : ` (${money(target, amount)})`}`;
}
