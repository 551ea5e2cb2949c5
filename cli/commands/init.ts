import * as values from "../../src/config/values.ts";
import { init } from "../../jobs/init.ts";
import { loadConfig, parseConfig } from "../../src/config/load.ts";
import { UsageError } from "../../src/errors.ts";
import type { PrometheusSettings } from "../../src/sources/prometheus/client.ts";
import { SECOND_MS } from "../../src/time.ts";
import { liveServices } from "../adapters.ts";
import { EXIT } from "../exit-codes.ts";
import { print } from "../output.ts";

interface InitOptions {
  prometheus?: string;
  config?: string;
  namespace?: string;
}

function prometheusSettings({ prometheus: url, config }: InitOptions): PrometheusSettings {
  const fromFlag = url && parseConfig(JSON.stringify({ prometheus: { url }, targets: [] }), "--prometheus").prometheus;
  const settings = fromFlag || (config && loadConfig(config).prometheus);
  if (settings) return settings;
  throw new UsageError("Name Prometheus with --prometheus URL or, if it needs credentials, with --config FILE.");
}

export async function initCommand(options: InitOptions): Promise<number> {
  const settings = prometheusSettings(options);
  const { timeoutMs, ...rest } = settings;
  const prometheus = options.prometheus ? { url: settings.url } : { ...rest, timeout: `${timeoutMs / SECOND_MS}s` };
  const timezone = values.timezone.parse(Intl.DateTimeFormat().resolvedOptions().timeZone) ?? "UTC";
  const services = liveServices({ prometheus: settings });
  print((await init(services, { prometheus, timezone }, options.namespace, Date.now())).trimEnd());
  return EXIT.done;
}
