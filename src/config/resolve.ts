import { resolve } from "node:path";
import { KINDS } from "../autoscalers/kinds.ts";
import type { PrometheusSettings } from "../sources/prometheus/client.ts";
import { DEFAULTS, type TargetConfig } from "../target.ts";
import { SECOND_MS } from "../time.ts";
import { type Complain, type Inherited, resolvePool, resolveTarget, within } from "./resolve-target.ts";
import type { WrittenTopLevel } from "./schema.ts";

/** A namespace whose autoscalers may opt in by annotation, and the limits that apply to them. */
export type DiscoverEntry = NonNullable<WrittenTopLevel["discover"]>[number];

export interface Config {
  prometheus?: PrometheusSettings | undefined;
  storeNamespace?: string | undefined;
  timezone: string;
  intervalMs: number;
  slackChannel?: string | undefined;
  /** Minutes after local midnight. */
  reportAtMinute: number;
  discover: DiscoverEntry[];
  inherited: Inherited;
  targets: TargetConfig[];
}

const DEFAULT_REPORT_MINUTE = 7 * 60;
const DEFAULT_TIMEOUT_MS = 20 * SECOND_MS;

function resolvePrometheus(
  written: NonNullable<WrittenTopLevel["prometheus"]>,
  folder: string,
  complain: Complain,
): PrometheusSettings {
  const { url, headers = {}, basicAuth, bearerTokenFile, caFile, timeout = DEFAULT_TIMEOUT_MS } = written;
  if (basicAuth && bearerTokenFile) complain(["bearerTokenFile"], "cannot be set beside basicAuth; keep one of them");
  return {
    url,
    headers,
    timeoutMs: timeout,
    basicAuth: basicAuth && { ...basicAuth, passwordFile: resolve(folder, basicAuth.passwordFile) },
    bearerTokenFile: bearerTokenFile && resolve(folder, bearerTokenFile),
    caFile: caFile && resolve(folder, caFile),
  };
}

function checkRepeats(list: string, setting: string, values: (string | undefined)[], complain: Complain): void {
  values.forEach((value, index) => {
    const first = values.indexOf(value);
    if (value && first < index) complain([list, index, setting], `is the same as in ${list}[${first}]; merge them`);
  });
}

function checkShared(top: WrittenTopLevel, complain: Complain): void {
  const [pools, discover] = [top.pools ?? [], top.discover ?? []];
  checkRepeats(
    "pools",
    "name",
    pools.map(({ name }) => name),
    complain,
  );
  checkRepeats(
    "pools",
    "quota",
    pools.map(({ quota }) => quota && `${quota.namespace}/${quota.name}`),
    complain,
  );
  checkRepeats(
    "discover",
    "namespace",
    discover.map(({ namespace }) => namespace),
    complain,
  );
  pools.forEach(({ gpus, quota }, index) => {
    if (!gpus === !quota) complain(["pools", index], "needs either gpus, such as 96, or quota, as namespace/name");
  });
  discover.forEach(({ pool }, index) => resolvePool(pool, top, within(complain, "discover", index)));
  // A mistake in the defaults would otherwise be reported once for each target.
  const defaults = { ...top.defaults, capacity: 1, [KINDS[0]!.setting]: { namespace: "", name: "" } };
  resolveTarget({}, { ...top, defaults }, within(complain, "defaults"));
}

/** Fills in the top level's defaults, and checks its settings against each other. Paths are relative to `folder`. */
export function resolveConfig(top: WrittenTopLevel, folder: string, complain: Complain): Omit<Config, "targets"> {
  checkShared(top, complain);
  const { storeNamespace, slack, defaults, pools, interval, timezone, gpuHourPrice, currency } = top;
  return {
    prometheus: top.prometheus && resolvePrometheus(top.prometheus, folder, within(complain, "prometheus")),
    storeNamespace,
    timezone: timezone ?? DEFAULTS.timezone,
    intervalMs: interval ?? DEFAULTS.intervalMs,
    slackChannel: slack?.channel,
    reportAtMinute: (slack?.reportAt ?? DEFAULT_REPORT_MINUTE) % (24 * 60),
    discover: top.discover ?? [],
    inherited: { defaults, pools, interval, timezone, gpuHourPrice, currency },
  };
}
