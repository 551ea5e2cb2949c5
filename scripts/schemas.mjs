// Writes the JSON Schemas in deploy/ from the schema that the program uses. With --check, fails if they are stale.
import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { configJsonSchema } from "../dist/src/config/json-schema.js";

const anything = z.record(z.string(), z.unknown());
const values = z.strictObject({
  image: z.strictObject({
    repository: z.string(),
    tag: z.union([z.string(), z.number()]),
    pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
    pullSecrets: z.array(anything),
  }),
  config: anything,
  mode: z.enum(["cronjob", "worker"]),
  worker: z.strictObject({ replicas: z.int().min(1) }),
  report: z.strictObject({ enabled: z.boolean() }),
  secretName: z.string(),
  env: z.array(anything),
  volumes: z.array(anything),
  volumeMounts: z.array(anything),
  release: z.strictObject({ hooks: z.boolean(), force: z.boolean() }),
  monitoring: z.strictObject({ podMonitor: z.boolean(), rules: z.boolean(), dashboard: z.boolean(), labels: anything }),
  resources: anything,
  nodeSelector: anything,
  tolerations: z.array(anything),
  global: anything.optional(),
});

const config = configJsonSchema();
const chart = z.toJSONSchema(values, { target: "draft-7" });
chart.properties.config = { ...config, $schema: undefined };

for (const [path, schema] of Object.entries({ "config.schema.json": config, "chart/values.schema.json": chart })) {
  const [file, text] = [new URL(`../deploy/${path}`, import.meta.url), `${JSON.stringify(schema, undefined, 2)}\n`];
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (readFileSync(file, "utf8") !== text) throw new Error(`deploy/${path} is stale. Run npm run schemas.`);
}
