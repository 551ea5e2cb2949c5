import { type Decision, decide, tickOf } from "../src/tick/decide.ts";
import type { Outlook } from "../src/floor/forecast-claim.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { Pin, Scaler } from "../src/floor/autoscaler.ts";
import { objectOf, type Target } from "../src/target.ts";
import { applyDecision } from "../src/tick/apply.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { readOutlook } from "./outlook.ts";
import type { Services } from "../src/tick/services.ts";

export interface PinRequest {
  /** Absent: wherever the floor is now. */
  replicas?: number | undefined;
  lengthMs: number;
}

/** The usual decision with another pin, so that the pin and the floor change in one patch. */
function withPin(target: Target, live: Scaler, pin: Pin | null, outlook: Outlook, nowMs: number): Decision {
  // A person's order is never stale, even from a machine whose clock is behind.
  const record = live.record && { ...live.record, tickMs: Math.min(live.record.tickMs, tickOf(target, nowMs)) };
  const scaler = { ...live, record, pin: pin ?? undefined, notices: [] };
  const decision = decide({ target, scaler, outlook, nowMs });
  const change = decision.change ?? { value: live.value, record };
  const tickMs = Math.max(live.record?.tickMs ?? 0, change.record?.tickMs ?? 0);
  return { ...decision, change: { ...change, record: change.record && { ...change.record, tickMs }, pin } };
}

/** Asks nothing of Prometheus, which may be the reason for the pin. */
export function pin(
  { cluster }: Services,
  targets: readonly Target[],
  request: PinRequest,
  nowMs: number,
): Promise<TargetResult[]> {
  return eachTarget(targets, (target) =>
    applyDecision({
      cluster,
      name: target.name,
      object: objectOf(target),
      nowMs,
      decide(scaler) {
        const wanted = { replicas: request.replicas ?? scaler.value ?? 0, untilMs: nowMs + request.lengthMs };
        return withPin(target, scaler, wanted, { kind: "not-asked" }, nowMs);
      },
    }),
  );
}

/** Goes straight to the floor that a run would set, with no dip in between. */
export function unpin(services: Services, targets: readonly Target[], nowMs: number): Promise<TargetResult[]> {
  const { cluster } = services;
  return eachTarget(targets, async (target) => {
    const object = objectOf(target);
    const scaler = await cluster.read(object);
    if (!scaler.pin && !scaler.notices.some(({ code }) => code === "bad-pin")) {
      const floor = scaler.value ?? 0;
      return { name: target.name, status: "ok", floor, reason: "unchanged", message: "There is no pin.", notices: [] };
    }
    const { outlook, target: learned } = await readOutlook(services, target, nowMs, scaler);
    const decideFor = (current: Scaler): Decision => withPin(learned, current, null, outlook, nowMs);
    return applyDecision({ cluster, name: target.name, object, nowMs, decide: decideFor }, scaler);
  });
}
