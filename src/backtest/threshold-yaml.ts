import { Document } from "yaml";
import { describeObject } from "../autoscalers/kinds.ts";
import { figure } from "../wording.ts";
import type { Scenario } from "./scenario.ts";

/** Where an HPA usually has its threshold. It is used when the real object is not known. */
const USUAL_PATH = ["spec", "metrics", 0, "pods", "target", "averageValue"];

/** The field of the autoscaler to change for a new threshold, as YAML with a comment. */
export function thresholdYaml({ target, hpa, thresholdMetric }: Scenario, threshold: number): string {
  const requestsAt = (share: number): string => String(Number((share * target.capacityRps).toPrecision(3)));
  const path = thresholdMetric?.thresholdPath ?? USUAL_PATH;
  const document = new Document(
    path.reduceRight<unknown>(
      (inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }),
      requestsAt(threshold),
    ),
  );
  const lines =
    thresholdMetric && target.object
      ? [
          `In ${describeObject(target.object)}, change only this field, from ${thresholdMetric.perReplica}.`,
          `It belongs to the metric ${thresholdMetric.name.replaceAll(/\s+/g, " ")}`,
        ]
      : [
          `In the autoscaler, change only this field, from ${requestsAt(hpa.threshold!)} requests a second for each replica.`,
          `If its metric has another unit, multiply the present threshold by ${figure(threshold / hpa.threshold!)}.`,
          "That holds only for a metric that is proportional to the load. KV-cache use and queues are not.",
        ];
  return [...lines.map((line) => `# ${line}`), document.toString().trimEnd()].join("\n");
}
