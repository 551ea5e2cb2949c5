import { Document, type Node, type YAMLMap, type YAMLSeq } from "yaml";
import { type CronTrigger, scheduleFor } from "../autoscalers/cron.ts";
import { describeObject, kindOf } from "../autoscalers/kinds.ts";
import type { ServedModel } from "../diagnosis/series.ts";
import type { Notice } from "../floor/reasons.ts";
import { isPodOf, type Workload } from "../floor/workload.ts";
import type { ObjectReference } from "../target.ts";
import { counted } from "../wording.ts";
import * as values from "./values.ts";

export interface Candidate {
  object: ObjectReference;
  resting: number;
  workloadName: string;
  /** Absent where it could not be read. */
  workload: Workload | undefined;
  refusal: Notice | undefined;
  cronTriggers: CronTrigger[];
}

export interface Unreadable {
  object: ObjectReference;
  problem: string;
}

export interface Survey {
  prometheus: object;
  timezone: string;
  candidates: Candidate[];
  unreadable: Unreadable[];
  /** Kinds of autoscaler that could not be listed. */
  failures: Notice[];
  served: ServedModel[];
}

/** Matches series by their pod or, if they have no pod label, by the model name in the containers' arguments. */
export function seriesOf({ object, workloadName, workload }: Candidate, served: ServedModel[]): ServedModel[] {
  return served.filter(
    ({ model, namespace = object.namespace, pod }) =>
      namespace === object.namespace && (pod ? isPodOf(workloadName, pod) : workload?.commandWords.includes(model)),
  );
}

/** A workload's earlier models keep its history. One that another workload serves now would add that one's traffic. */
function withoutMovedModels(own: ServedModel[], served: ServedModel[]): ServedModel[] {
  const isServedNow = (among: ServedModel[], { model, namespace }: ServedModel): boolean =>
    among.some((each) => each.isRecent && each.model === model && each.namespace === namespace);
  return own.filter((each) => isServedNow(own, each) || !isServedNow(served, each));
}

function draftTarget(document: Document, candidate: Candidate, own: ServedModel[], survey: Survey): Node {
  const { namespace, name } = candidate.object;
  const models = [...new Set(own.map(({ model }) => model))];
  const metricPrefix = own.at(-1)?.metricPrefix;
  const hasTwin = survey.candidates.some((other) => other !== candidate && other.object.name === name);
  const schedules = candidate.cronTriggers
    .flatMap((trigger) => scheduleFor(trigger) ?? [])
    .filter(({ timezone }) => values.timezone.parse(timezone));
  const target = document.createNode({
    name: hasTwin ? `${namespace}-${name}`.slice(0, 63) : name,
    [kindOf(candidate.object).setting]: `${namespace}/${name}`,
    model: models.length === 1 ? models[0] : models,
    metricPrefix: metricPrefix === "vllm:" ? undefined : metricPrefix,
    minReplicas: candidate.resting,
    observe: true,
    schedules:
      schedules.length > 0 ? schedules.map((schedule) => document.createNode(schedule, { flow: true })) : undefined,
  }) as YAMLMap;
  const explain = (key: string, comment: string): void =>
    void ((target.get(key, true) as Node).comment = ` ${comment}`);
  explain("minReplicas", "the resting floor, as it is on the object now");
  explain("observe", "only decide and report; remove this when `forewarm backtest` shows a gain");
  if (candidate.refusal) explain("observe", `keep this. ${candidate.refusal.message}`);
  if (candidate.cronTriggers.length > 0) {
    const inexact = candidate.cronTriggers.length - schedules.length;
    const rest =
      inexact > 0 ? ` ${counted(inexact, "cron trigger")} cannot be written as a schedule, and must stay.` : "";
    target.commentBefore = ` Schedules are copied from its cron triggers. Once observe is off, those triggers can be removed, as long as another trigger remains.${rest}`;
  }
  return target;
}

/** A config that changes nothing until the user says so. */
export function draftConfig(survey: Survey): string {
  const { prometheus, timezone, candidates, served } = survey;
  const document = new Document({ prometheus, timezone, targets: [] });
  const pairs = candidates.map((candidate) => ({
    candidate,
    own: withoutMovedModels(seriesOf(candidate, served), served),
  }));
  const paired = pairs.filter(({ own }) => own.length > 0);
  (document.get("targets") as YAMLSeq).items = paired.map(({ candidate, own }) =>
    draftTarget(document, candidate, own, survey),
  );
  (document.get("timezone", true) as Node).comment = " where the users are: days and weeks are learned in this zone";
  document.commentBefore = " Capacity and cold start are learned. Check this with `forewarm doctor`.";

  const claimed = new Set(paired.flatMap(({ own }) => own.map(({ model }) => model)));
  const leftOver = [
    ...survey.failures.map(({ message }) => ` ${message}`),
    ...survey.unreadable.map(({ object, problem }) => ` ${describeObject(object)} was left out. ${problem}`),
    ...pairs
      .filter(({ own, candidate }) => own.length === 0 && candidate.workload?.gpusPerReplica !== 0)
      .map(({ candidate }) => ` No model was found for ${describeObject(candidate.object)}.`),
    ...new Set(
      served
        .filter(({ model, isRecent }) => isRecent && !claimed.has(model))
        .map(({ model }) => ` No autoscaler was found for the model ${JSON.stringify(model)}.`),
    ),
  ];
  document.comment = leftOver.join("\n") || null;
  return document.toString({ lineWidth: 0 });
}
