import type { Cluster } from "../src/floor/scaler.ts";
import type { Forecaster, ForecastSettings } from "../src/forecast/contract.ts";
import type { HistorySource } from "../src/history/source.ts";
import type { Series } from "../src/series.ts";

export interface ForecastServices {
  history: HistorySource;
  /** For a caller that runs many ticks over one series and keeps its fits between them. */
  createForecaster?: (series: Series, settings: ForecastSettings) => Forecaster;
}

/** The adapters that a job is given. */
export interface Services extends ForecastServices {
  cluster: Cluster;
}

/** With a history file there is no cluster. */
export interface ReadingServices extends ForecastServices {
  cluster?: Cluster;
}
