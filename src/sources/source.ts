import type { Autoscaler } from "../floor/autoscaler.ts";
import type { Notice } from "../floor/reasons.ts";
import type { Workload } from "../floor/workload.ts";
import type { Origins } from "../learning/learn.ts";
import type { Measurements } from "../learning/measurements.ts";
import type { Series } from "../series.ts";
import type { StoredHistory } from "../store/history-format.ts";
import type { ReplicaProfile, TargetConfig } from "../target.ts";
import type { ModelSeries } from "./prometheus/series.ts";
import type { History } from "./samples.ts";

export interface HistoryRequest {
  config: TargetConfig;
  tickMs: number;
  autoscaler: Autoscaler;
  workload: Workload | undefined;
  stored: StoredHistory | undefined;
  /** Aborts when the run has no more time for reading. The source then answers from `stored`. */
  signal?: AbortSignal | undefined;
}

/** What a source knows about one target at one tick. */
export interface TargetHistory {
  /** Absent if the source has no samples for the target. */
  demand?: Series | undefined;
  /** Why no new samples could be read. `demand` then comes from the store alone. */
  error?: Notice | undefined;
  notices: Notice[];
  origins: Origins;
  /** What the samples show about one replica. */
  profile?: Pick<ReplicaProfile, "capacityRps" | "provenReplicas">;
  measurements?: Measurements;
  /** Which of vLLM's series were counted. */
  series?: ModelSeries | undefined;
  /** What a run should store. */
  toStore?: Omit<StoredHistory, "starts"> | undefined;
}

export interface HistorySource {
  /** Does not throw: a failure is returned as `error`, so that schedules and held floors still apply. */
  read(request: HistoryRequest): Promise<TargetHistory>;
}

/** History that is already in memory, such as a file's, by target name. */
export function memorySource(histories: ReadonlyMap<string, History>): HistorySource {
  return {
    async read({ config }) {
      const { series, notices = [], origin } = histories.get(config.name) ?? {};
      return { demand: series, notices, origins: origin ? { history: origin } : {} };
    },
  };
}
