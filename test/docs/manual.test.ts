import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { configJsonSchema } from "../../src/config/json-schema.ts";
import { parseConfig } from "../../src/config/load.ts";
import { FLOOR_REASONS, NOTICE_STATUS } from "../../src/floor/reasons.ts";
import { GAUGES } from "../../src/metrics/snapshot.ts";
import { codeBlocks, PAGES, readPage } from "../support/manual.ts";
import { ROOT } from "../support/cli.ts";

it("has config examples that all parse", () => {
  const examples = [...codeBlocks("yaml"), JSON.stringify(parse(readPage("deploy/examples/values.yaml")).config)];
  expect(examples.length).toBeGreaterThan(2);
  for (const example of examples) expect(parseConfig(example, "example").targets).not.toEqual([]);
});

it("names every setting, reason code and metric", () => {
  const { properties } = configJsonSchema();
  const settings = Object.keys({
    ...properties.targets.items.properties,
    ...properties.prometheus.properties,
    ...properties.slack.properties,
  });
  const missing = (page: string, names: string[]) =>
    names.filter((name) => !new RegExp(`[\`.]${name}\``).test(readPage(page)));
  expect(missing("docs/configuration.md", settings)).toEqual([]);
  expect(missing("docs/operations.md", [...FLOOR_REASONS, ...Object.keys(NOTICE_STATUS)])).toEqual([]);
  expect(missing("docs/deployment.md", Object.keys(GAUGES))).toEqual([]);
});

it.each(PAGES)("%s links only to files that exist", (page) => {
  const paths = [...readPage(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path]) => path!);
  expect(paths.filter((path) => !existsSync(join(ROOT, dirname(page), path)))).toEqual([]);
});
