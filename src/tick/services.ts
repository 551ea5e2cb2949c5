import type { HpaStatus } from "../autoscalers/hpa.ts";
import type { Change, LiveAutoscaler, LiveObject, WorkloadReference } from "../floor/autoscaler.ts";
import type { Notice } from "../floor/reasons.ts";
import type { Workload } from "../floor/workload.ts";
import type { Quota } from "../pool/quota.ts";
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

export interface ListedAutoscaler {
  reference: ObjectReference;
  uid: string;
  annotations: Record<string, string>;
  /** Whether any install of Forewarm has state on it. */
  isManaged: boolean;
  /** Whether this install owns it. */
  isOwn: boolean;
}

/** A kind that cannot be listed adds a failure, and does not hide the other kinds. */
export interface Listing {
  autoscalers: ListedAutoscaler[];
  failures: Notice[];
}

export interface Cluster {
  /** The autoscalers of one namespace, or of all. */
  list(namespace: string | undefined): Promise<Listing>;
  read(object: ObjectReference): Promise<LiveAutoscaler>;
  /** Works even if Forewarm's state on the object is damaged. */
  readFloor(object: ObjectReference): Promise<{ floor: number; workload: WorkloadReference }>;
  readWorkload(live: Pick<LiveObject, "workload">): Promise<Workload>;
  /** Where the HPA cannot be read, its metrics are taken to ask for no replicas. */
  readHpaStatus(live: LiveObject): Promise<HpaStatus>;
  hasPod(namespace: string, name: string): Promise<boolean>;
  /** Fails with the code "conflict" if the object has changed since it was read. */
  write(autoscaler: LiveAutoscaler, change: Change): Promise<LiveAutoscaler>;
  /** Tidies up after a decision. With `leaseMs`, this install also takes or renews its ownership of the object. */
  settle(autoscaler: LiveAutoscaler, leaseMs: number | undefined): Promise<Notice[]>;
  emitEvent(object: ObjectReference & { uid: string }, event: FloorEvent): Promise<void>;
  readQuota(namespace: string, name: string): Promise<Quota>;
  listQuotas(namespace: string): Promise<Quota[]>;
  /** The name under which the API server knows the caller. */
  readUserName(): Promise<string>;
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
