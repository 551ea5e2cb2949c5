import protobuf from "protobufjs";
import snappy from "snappyjs";
import type { StoredSeries } from "./prometheus.ts";

const WriteRequest = protobuf
  .parse(
    `syntax = "proto3";
    message WriteRequest { repeated Series timeseries = 1; }
    message Series { repeated Label labels = 1; repeated Sample samples = 2; }
    message Label { string name = 1; string value = 2; }
    message Sample { double value = 1; int64 timestamp = 2; }`,
  )
  .root.lookupType("WriteRequest");

/** Adds samples to a running Prometheus. They must be within an hour of the newest that it has been sent. */
export async function remoteWrite(url: string, series: StoredSeries[]) {
  const timeseries = series.map(({ name, labels, samples }) => ({
    labels: Object.entries({ __name__: name, ...labels })
      .toSorted(([first], [second]) => (first < second ? -1 : 1))
      .map(([label, value]) => ({ name: label, value })),
    samples: samples.map(([timestamp, value]) => ({ timestamp, value })),
  }));
  const body = snappy.compress(WriteRequest.encode({ timeseries }).finish());
  const response = await fetch(`${url}/api/v1/write`, { method: "POST", body });
  if (!response.ok) throw new Error(await response.text());
}
