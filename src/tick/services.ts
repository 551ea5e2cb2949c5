import type { Cluster } from "../floor/autoscaler.ts";
import type { Forecaster } from "../forecast/contract.ts";
import type { Shelves } from "../store/store.ts";
import type { History } from "../sources/samples.ts";
import type { Prometheus } from "../sources/prometheus/client.ts";

/** The adapters that a job is given. One that only reads can do without a cluster. */
export interface ReadingServices {
  cluster?: Cluster;
  prometheus?: Prometheus | undefined;
  shelves?: Shelves;
  /** History from a file or a generator. With it, Prometheus and the store are left alone. */
  given?: History & {
    /** For a caller that runs many ticks over this history and keeps the fits between them. */
    forecaster?: Forecaster;
  };
}

export interface RunServices extends ReadingServices {
  cluster: Cluster;
}

export interface Services extends RunServices {
  shelves: Shelves;
}
