import { type Candidate, draftConfig } from "../src/config/draft.ts";
import type { Prometheus } from "../src/sources/prometheus/client.ts";
import { servedModels } from "../src/sources/prometheus/survey.ts";

interface InitServices {
  prometheus: Prometheus;
  findCandidates: () => Promise<Candidate[]>;
}

/** Drafts a config from what the cluster and Prometheus have. `settings` go into it as they are. */
export async function init(
  services: InitServices,
  settings: { prometheus: object; timezone: string },
  nowMs: number,
): Promise<string> {
  const [candidates, served] = await Promise.all([services.findCandidates(), servedModels(services.prometheus, nowMs)]);
  return draftConfig({ ...settings, candidates, served });
}
