import { Gauge, Registry } from "@prometheus-io/client";
import { type GaugeName, GAUGES, POOL_GAUGES, type Snapshot } from "./snapshot.ts";

export function registryOf(snapshots: readonly Snapshot[]): Registry {
  const registry = new Registry();
  const registers = [registry];
  for (const [name, help] of Object.entries({ ...GAUGES, ...POOL_GAUGES }) as [GaugeName, string][]) {
    const isOfPool = name in POOL_GAUGES;
    const known = snapshots.filter(({ pool, values }) => values[name] !== undefined && (pool || !isOfPool));
    if (known.length === 0) continue;
    const gauge = new Gauge({ name: `forewarm_${name}`, help, labelNames: ["target", "pool"], registers });
    for (const { target, pool, values } of known) gauge.set(isOfPool ? { target, pool } : { target }, values[name]!);
  }
  const help = "1 for the outcome of each target's last run: ok, degraded or failed, and why.";
  const outcome = new Gauge({ name: "forewarm_status", help, labelNames: ["target", "status", "reason"], registers });
  for (const { target, status, problem } of snapshots) outcome.set({ target, status, reason: problem }, 1);
  return registry;
}
