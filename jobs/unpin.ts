import type { TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import { applyByHand } from "../src/tick/apply.ts";
import { measureLoad } from "../src/tick/check-cut.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { forecast } from "../src/tick/forecast.ts";
import { observe } from "../src/tick/observe.ts";
import { decideWithPin } from "../src/tick/pin.ts";
import { recordCommand } from "../src/tick/record.ts";
import type { Services } from "../src/tick/services.ts";

/** Goes straight to the floor that a run would set, so that the floor does not dip in between. */
export function unpin(services: Services, configs: readonly TargetConfig[], nowMs: number): Promise<TargetResult[]> {
  return eachTarget(configs, async (config) => {
    const observation = await observe(services, config, nowMs);
    const { pin, value, notices } = observation.autoscaler;
    if (!pin && !notices.some(({ code }) => code === "bad-pin")) {
      return {
        name: config.name,
        status: "ok",
        floor: value ?? 0,
        reason: "unchanged",
        message: "There is no pin.",
        notices: [],
      };
    }
    const [made, loadReplicas] = [forecast(observation), await measureLoad(services, config, nowMs)];
    const result = await applyByHand(services, config, nowMs, (autoscaler) =>
      decideWithPin({ ...observation, autoscaler }, made, null, loadReplicas),
    );
    return recordCommand(services, config, result, nowMs, "unpin");
  });
}
