import { z } from "zod";
import * as values from "./values.ts";
import { KINDS } from "../autoscalers/kinds.ts";
import { expecting, field, group, list, oneOrMore, text } from "./fields.ts";

const MAX_TARGETS = 2000;

const path = text("the path of a file that holds the value, not the value itself", /^[^\n]{1,255}$/);
const label = text("a name on one line, of up to 100 characters", /^\P{Cc}{1,100}$/u);
const name = text("a name on one line, of up to 63 characters and with no slash", /^[^\p{Cc}/]{1,63}$/u);
const holidays = oneOrMore(field(values.holiday));
const yesOrNo = z.union([z.boolean(), z.stringbool()], expecting("true or false"));

function keyed<Value extends z.ZodType>(
  keys: z.ZodString,
  expected: string,
  value: Value,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(keys, value, {
    error: (issue) => (issue.code === "invalid_key" ? `expected ${expected}` : "expected name: value pairs"),
  });
}

// The message leaves the value out, in case it holds a password.
const url = z
  .url({ protocol: /^https?$/, error: "expected a URL such as http://prometheus.monitoring:9090", abort: true })
  .refine((input) => new URL(input).password + new URL(input).username === "", {
    error: "must not hold a user name or password; use basicAuth with a passwordFile",
  });

const prometheus = group({
  url,
  headers: keyed(
    z
      .string()
      .regex(/^[\w-]+$/)
      .refine((name) => name.toLowerCase() !== "authorization"),
    "a header name other than Authorization; secrets go in bearerTokenFile or basicAuth",
    z.union([z.string().regex(/^[ -~]*$/, "expected plain text on one line"), z.number()]).transform(String),
  ).optional(),
  basicAuth: group({ username: text("a user name"), passwordFile: path }).optional(),
  bearerTokenFile: path.optional(),
  caFile: path.optional(),
  timeout: field(values.timeout).optional(),
});

const schedule = group({
  name: label.optional(),
  days: oneOrMore(field(values.weekdays)).refine((days) => days.length > 0, "needs at least one day"),
  from: field(values.timeOfDay),
  to: field(values.timeOfDay),
  minReplicas: field(values.replicas),
  timezone: field(values.timezone).optional(),
  holidays: holidays.optional(),
});

const range = { name: label.optional(), from: field(values.moment), to: field(values.moment) };

const objectSettings = Object.fromEntries(KINDS.map(({ setting }) => [setting, field(values.objectName).optional()]));
const namespace = text("the name of a namespace", /^[a-z0-9][a-z0-9-]{0,62}$/);

const targetSettings = {
  model: oneOrMore(text("vLLM's model_name label"))
    .refine((models) => models.length > 0, "needs at least one name")
    .optional(),
  labels: keyed(
    z.string().regex(/^[a-zA-Z_]\w*$/),
    "a Prometheus label name",
    oneOrMore(text("a label value")),
  ).optional(),
  metricPrefix: text("the start of a metric name, such as vllm: or ray_vllm_", /^([a-zA-Z_:][\w:]*)?$/).optional(),
  arrivals: text(
    'a counter with its labels, such as router_requests_total{model="llama"}',
    /^[a-zA-Z_:][\w:]*(\{.*\})?$/,
  ).optional(),
  promptWeight: field(values.promptWeight).optional(),
  ttft: field(values.latency).optional(),
  itl: field(values.latency).optional(),
  query: text("PromQL that gives one series of requests a second").optional(),
  capacity: field(values.capacity).optional(),
  coldStart: field(values.upToTwoHours).optional(),
  coverage: field(values.coverage).optional(),
  minReplicas: field(values.replicas).optional(),
  maxFloor: field(values.replicas).nullish(),
  gpusPerReplica: field(values.amount).optional(),
  gpuHourPrice: field(values.amount).optional(),
  observe: yesOrNo.optional(),
  pool: name.nullish(),
  priority: field(values.priority).optional(),
  timezone: field(values.timezone).optional(),
  schedules: list(schedule).nullish(),
  events: list(
    group({ ...range, minReplicas: field(values.replicas).optional(), traffic: field(values.traffic).optional() }),
  ).nullish(),
  holidays: holidays.nullish(),
  exclude: list(group(range)).nullish(),
};

/** What `defaults` and the annotation of a discovered target may hold. */
export const settingsSchema = group(targetSettings);
export const targetSchema = group({ name: name.optional(), ...objectSettings, ...targetSettings });

const identitySettings = { name, ...objectSettings, pool: name, gpusPerReplica: targetSettings.gpusPerReplica };
/** Reads whichever of these settings are correct, and ignores all else. */
export const targetIdentity = z
  .record(z.string(), z.unknown())
  .catch({})
  .transform((entry): WrittenTarget =>
    Object.fromEntries(
      Object.entries(identitySettings).flatMap(([key, schema]) => {
        const { data } = schema.safeParse(entry[key]);
        return data === undefined ? [] : [[key, data]];
      }),
    ),
  );

const discoverEntry = group({
  namespace,
  pool: name.optional(),
  priority: field(values.priority).optional(),
  maxFloor: field(values.replicas).optional(),
});

const pool = group({
  name,
  gpus: field(values.gpus).optional(),
  quota: field(values.objectName).optional(),
  spare: field(values.spare).optional(),
});

const topLevelSettings = {
  prometheus: prometheus.optional(),
  timezone: field(values.timezone).optional(),
  interval: field(values.interval).optional(),
  gpuHourPrice: field(values.amount).optional(),
  currency: text("a currency code such as USD or EUR", /^[A-Za-z]{3}$/).optional(),
  storeNamespace: namespace.optional(),
  slack: group({
    channel: text(
      "a channel, such as C0123456789 or gpu-ops; a webhook goes in SLACK_WEBHOOK_URL",
      /^[^/]+$/,
    ).optional(),
    reportAt: field(values.timeOfDay).optional(),
  }).optional(),
  pools: list(pool).nullish(),
  defaults: settingsSchema.nullish(),
  discover: list(discoverEntry).nullish(),
};

/** The config file as it is written. */
export const configSchema = group({ ...topLevelSettings, targets: list(targetSchema, MAX_TARGETS).nullish() });

/** The same with the targets unchecked, since each is checked alone. */
export const topLevelSchema = group({ ...topLevelSettings, targets: list(z.unknown(), MAX_TARGETS).nullish() }).refine(
  ({ targets, discover }) => targets !== undefined || discover !== undefined,
  { path: ["targets"], error: "is missing; expected a list" },
);
export const onlyTargets = z
  .object({ targets: z.array(z.unknown()).max(MAX_TARGETS) })
  .transform(({ targets }) => targets)
  .catch([]);

export const onlyNamespaces = z
  .object({
    storeNamespace: namespace.optional().catch(undefined),
    discover: z.array(z.object({ namespace })).catch([]),
  })
  .catch({ discover: [] });

export type WrittenTopLevel = z.output<typeof topLevelSchema>;
export type WrittenTarget = z.output<typeof settingsSchema> & { name?: string | undefined };
export type WrittenSchedule = z.output<typeof schedule>;
