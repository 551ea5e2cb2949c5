import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { program } from "./programs.ts";
import { answers, freePort, GO_SETTINGS, LOOPBACK, startServer } from "./server.ts";

export interface StoredSeries {
  name: string;
  labels: Record<string, string>;
  samples: [timeMs: number, value: number][];
}

function openMetrics(series: StoredSeries[]) {
  const lines = series.flatMap(({ name, labels, samples }) => {
    const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
    const id = pairs.length > 0 ? `${name}{${pairs.join(",")}}` : name;
    return samples.map(([timeMs, value]) => `${id} ${value} ${timeMs / 1000}\n`);
  });
  return `${lines.join("")}# EOF\n`;
}

/** A real Prometheus, backfilled with these series. */
export async function startPrometheus(series: StoredSeries[], flags: string[] = [], config = {}) {
  const folder = mkdtempSync(join(tmpdir(), "forewarm-prometheus-"));
  writeFileSync(join(folder, "history.txt"), openMetrics(series));
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify(config));
  // With the default 2-hour blocks, four weeks take most of a minute.
  const backfill = "tsdb create-blocks-from openmetrics --max-block-duration=2000h history.txt data";
  if (series.length > 0) await execa(program("promtool"), backfill.split(" "), { cwd: folder, env: GO_SETTINGS });
  const address = `${LOOPBACK}:${await freePort()}`;
  const allFlags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=data",
    "--storage.tsdb.retention.time=10y",
    `--web.listen-address=${address}`,
    ...flags,
  ];
  const prefix = flags.find((flag) => flag.startsWith("--web.route-prefix="))?.split("=")[1] ?? "";
  const url = `http://${address}${prefix}`;
  const stopServer = await startServer("prometheus", allFlags, folder, () => answers(`${url}/-/ready`));
  return {
    url,
    async stop() {
      await stopServer();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
