import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { validate } from "../../jobs/validate.ts";
import { readManifests } from "../../src/config/manifests.ts";
import { configJsonSchema } from "../../src/config/json-schema.ts";
import { configSchema, targetSchema } from "../../src/config/schema.ts";
import { parseConfig } from "../../src/config/load.ts";
import { FLOOR_REASONS, NOTICE_STATUS } from "../../src/floor/reasons.ts";
import { GAUGES } from "../../src/metrics/snapshot.ts";
import { codeBlocks, PAGES, readPage } from "../support/manual.ts";
import { ROOT } from "../support/cli.ts";

it("has config examples that all parse", () => {
  const examples = [...codeBlocks("yaml"), JSON.stringify(parse(readPage("deploy/examples/values.yaml")).config)];
  expect(examples.length).toBeGreaterThan(2);
  for (const example of examples) {
    const { targets, discover } = parseConfig(example, "example");
    expect([...targets, ...discover]).not.toEqual([]);
  }
});

it("names every setting, reason code and metric", () => {
  const { properties } = configJsonSchema();
  const settings = Object.keys({
    ...configSchema.shape,
    ...targetSchema.shape,
    ...properties.prometheus.properties,
    ...properties.slack.properties,
  });
  const missing = (page: string, names: string[]) =>
    names.filter((name) => !new RegExp(`[\`.]${name}[\`.]`).test(readPage(page)));
  expect(missing("docs/configuration.md", settings)).toEqual([]);
  expect(missing("docs/operations.md", [...FLOOR_REASONS, ...Object.keys(NOTICE_STATUS)])).toEqual([]);
  expect(missing("docs/deployment.md", Object.keys(GAUGES))).toEqual([]);
});

it("has annotation examples that are valid", () => {
  const manifests = codeBlocks("yaml title=manifest").flatMap((example) => readManifests(example, "example"));
  expect(validate(manifests, undefined)).toEqual({ checked: 1, mistakes: [] });
});

it.each(PAGES)("%s links only to files and headings that exist", (page) => {
  const anchorsOf = (path: string) =>
    [...readPage(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...readPage(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g)].filter(([, link, anchor]) => {
    const path = link ? join(dirname(page), link) : page;
    return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
