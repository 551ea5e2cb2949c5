import { draftConfig } from "../src/config/draft.ts";
import { TargetError } from "../src/errors.ts";
import { servedModels } from "../src/sources/prometheus/survey.ts";
import { readCandidates } from "../src/tick/candidates.ts";
import type { Services } from "../src/tick/services.ts";

/** Drafts a config from what the cluster and Prometheus have. `settings` are copied into it as they are. */
export async function init(
  { cluster, prometheus }: Services,
  settings: { prometheus: object; timezone: string },
  namespace: string | undefined,
  nowMs: number,
): Promise<string> {
  const [{ autoscalers, failures }, served] = await Promise.all([
    cluster.list(namespace),
    servedModels(prometheus!, nowMs),
  ]);
  const [failure] = failures;
  if (failure && autoscalers.length === 0) throw new TargetError(failure.code, failure.message);
  const found = await readCandidates(
    cluster,
    autoscalers.map(({ reference }) => reference),
  );
  return draftConfig({ ...settings, ...found, served, failures });
}
