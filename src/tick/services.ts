import type { HpaStatus } from "../autoscalers/hpa.ts";
import type { Change, LiveAutoscaler, LiveObject } from "../floor/autoscaler.ts";
import type { Workload } from "../floor/workload.ts";
import type { Prometheus } from "../sources/prometheus/client.ts";
import type { HistorySource } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import type { ObjectReference } from "../target.ts";

export interface FloorEvent {
  reason: string;
  message: string;
  warning: boolean;
  timeMs: number;
}

export interface Cluster {
  read(object: ObjectReference): Promise<LiveAutoscaler>;
  readWorkload(live: LiveObject): Promise<Workload>;
  /** Where the HPA cannot be read, its metrics are taken to ask for no replicas. */
  readHpaStatus(live: LiveObject): Promise<HpaStatus>;
  hasPod(namespace: string, name: string): Promise<boolean>;
  /** Fails with the code "conflict" if the object has changed since it was read. */
  write(live: LiveObject, change: Change): Promise<LiveObject>;
  /** Removes Forewarm's managedFields entry, so that the user's server-side apply does not conflict with it. */
  releaseFields(live: LiveObject): Promise<void>;
  emitEvent(live: LiveObject, event: FloorEvent): Promise<void>;
}

/** The adapters that a job is given. A job that only reads can work without a cluster. */
export interface ReadingServices {
  source: HistorySource;
  cluster?: Cluster | undefined;
  store?: Store | undefined;
  prometheus?: Prometheus | undefined;
}

export interface Services extends ReadingServices {
  cluster: Cluster;
  store: Store;
}
