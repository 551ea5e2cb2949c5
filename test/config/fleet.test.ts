import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { listedWhole } from "../../src/tick/list-targets.ts";
import { annotatedTarget } from "../../src/config/annotation.ts";
import { parseConfig, parseConfigLeniently } from "../../src/config/load.ts";
import { DEFAULT_AUTOSCALER } from "../../src/floor/autoscaler.ts";
import { withProfile } from "../../src/target.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { decideOn, forecastOf } from "../support/target.ts";

const CONFIG = `prometheus: { url: "http://prometheus:9090" }
defaults: { holidays: [DE-BY, US], ttft: 2s, coverage: 0.9, pool: h100 }
pools: [{ name: h100, gpus: 96 }, { name: l4, quota: search/gpus, spare: warm }]
discover: [{ namespace: search, pool: l4, priority: 2, maxFloor: 8 }]
targets:
  - { hpa: a/chat, model: chat, coverage: 0.99 }
  - { inferenceService: a/embed, query: up, capacity: 9, pool: null }
`;
const config = parseConfig(CONFIG, "forewarm.yaml");
const object = { kind: "HorizontalPodAutoscaler", namespace: "search", name: "ranker" };
const discovered = (text: string) => annotatedTarget(text, object, config.discover[0], config.inherited);

describe("a config", () => {
  it("gives each target the defaults that apply to it, unless it has its own", () => {
    expect(config.targets).toMatchObject([
      {
        coverage: 0.99,
        holidays: ["DE-BY", "US"],
        demand: { firstTokenGoalMs: 2000 },
        pool: { gpus: 96, spare: "free" },
      },
      { coverage: 0.9, demand: { kind: "query" }, pool: undefined },
    ]);
  });

  it.each([
    ["pool: h100", "pool: a100", "defaults.pool: is not the name of one of the pools: h100, l4"],
    ["gpus: 96", "spare: free", "pools[0]: needs either gpus"],
    ["name: l4", "name: h100", "pools[1].name: is the same as in pools[0]"],
    ["coverage: 0.99", "events: [{ from: 2027-03-01, to: 2027-03-02 }]", "needs minReplicas, such as 12, or traffic"],
    ["coverage: 0.99", "model: again", "forewarm.yaml:6: not valid YAML: this setting is repeated"],
  ])("with %j as %j is refused: %s", (clean, typed, message) => {
    expect(() => parseConfig(CONFIG.replace(clean, typed), "forewarm.yaml")).toThrow(message);
  });

  it("lists a target's mistakes in the order of their lines", () => {
    const source = "targets:\n  - maxFloor: many\n    coverage: lots\n    capacity: some\n    hpa: a/b/c\n";
    expect(() => parseConfig(source, "a.yaml")).toThrow(/^a\.yaml:2: .*\na\.yaml:3: .*\na\.yaml:4: .*\na\.yaml:5: .*$/);
  });

  it("keeps the name, object and pool of a target that has a mistake, and the other targets", () => {
    expect(
      parseConfigLeniently(CONFIG.replace("coverage: 0.99", "coverage: lots"), "forewarm.yaml").targets,
    ).toMatchObject([
      { name: "chat", object: { name: "chat" }, pool: { name: "h100" }, error: { code: "bad-config" } },
      config.targets[1],
    ]);
  });

  it.each([
    "slack: https://hooks.slack.com/services/T0/B0/hunter2",
    'prometheus: { url: "http://p", basicAuth: "me:hunter2" }',
    'prometheus: { url: "http://p", headers: {X-Api-Key:hunter2} }',
    "prometheus: { url: *hunter2 }",
    "prometheus: { url: |hunter2 }",
    "timezone: hunter2",
    "xoxb-1-hunter2: true",
    "defaults: { coldStart: hunter2 }",
  ])("never repeats the secret in %j", (line) => {
    expect(() => parseConfig(`${line}\ntargets: []`, "forewarm.yaml")).toThrow(/^forewarm.yaml:(?!.*hunter2)/s);
  });

  it("with 150,000 keys is refused unread", () => {
    const keys = Array.from({ length: 150_000 }, (_, index) => `k${index}: 1`);
    expect(() => parseConfig(keys.join("\n"), "forewarm.yaml")).toThrow("over the limit of 100000 lines");
  });
});

it("does not clear the alerts of a real target that is named like a namespace's listing", () => {
  const namesWith = (name: string) => {
    const source = `{ discover: [{ namespace: a }], targets: [{ hpa: a/${name} }] }`;
    return listedWhole(parseConfig(source, "a.yaml"), []).map((target) => target.name);
  };
  expect([namesWith("llama"), namesWith("discovery")]).toEqual([["a.discovery"], []]);
});

describe("an annotation", () => {
  it.each(["", "{}", "true", "# nothing"])(
    "%j gets its namespace's settings, and whatever model its pods serve",
    (text) => {
      expect(discovered(text)).toMatchObject({
        name: "search.ranker",
        pool: { name: "l4" },
        priority: 2,
        maxFloor: 8,
        coverage: 0.9,
        demand: { models: [], ownNamespaceOnly: true },
      });
    },
  );

  it.each([
    ["priority: 3", "limit of 2"],
    ["pool: h100", "whole namespace"],
    ["pool: null", "whole namespace"],
    ["maxFloor: 9", "maxFloor of 8"],
    ["minReplicas: 9", "maxFloor of 8"],
    ["schedules: [{ days: daily, from: 1:00, to: 2:00, minReplicas: 9 }]", "maxFloor of 8"],
    ["events: [{ from: 2027-01-01, to: 2027-01-02, minReplicas: 9 }]", "maxFloor of 8"],
  ])("that says %.50s is reported, and runs within its namespace's limits", (text, words) => {
    const target = discovered(text);
    expect(target.error).toBeUndefined();
    expect(target).toMatchObject({
      pool: { name: "l4" },
      priority: 2,
      maxFloor: 8,
      floorLimit: 8,
      overLimit: { code: "bad-config", message: expect.stringContaining(words) },
    });
  });

  it.each([
    ["{ query: up, capacity: 1 }", "another namespace's metrics"],
    ["arrivals: requests_total", "another namespace's metrics"],
    ["labels: { exported_namespace: payments }", "another namespace's metrics"],
    ["hpa: payments/api", 'unknown setting "hpa"'],
    ["gpusPerReplica: 1000", "read from the pods"],
    ["{ holidays: &days [US], exclude: *days }", "aliases (*name) are not allowed"],
    ["model: [", "not valid YAML"],
    [`model: ${"x".repeat(20_000)}`, "limit of 16 KB"],
  ])("cannot say %.50s", (text, words) => {
    expect(discovered(text)).toMatchObject({
      pool: { name: "l4" },
      error: { message: expect.stringContaining(words) },
    });
  });

  it("never leads to a floor above the namespace's maxFloor, with any settings, forecast or pin", () => {
    const count = fc.nat(30);
    const schedules = count.map((minReplicas) => [{ days: "daily", from: "00:00", to: "24:00", minReplicas }]);
    const settings = fc.record({ minReplicas: count, maxFloor: fc.option(count), schedules }, { requiredKeys: [] });
    const property = fc.property(settings, count, fc.option(count), (written, forecast, pinned) => {
      const pin = pinned === null ? undefined : { replicas: pinned, untilMs: 1 };
      const target = discovered(JSON.stringify(written));
      fc.pre(!target.error);
      const { floor } = decideOn({
        target: withProfile(target),
        autoscaler: { ...DEFAULT_AUTOSCALER, pin },
        propose: forecastOf(forecast, 0),
        nowMs: 0,
      });
      expect(floor).toBeLessThanOrEqual(8);
    });
    fc.assert(property, { seed: 5, numRuns: 200 });
  });
});

describe("validate", () => {
  const file = scratchFile("forewarm.yaml", CONFIG);
  const manifest = (annotation: string) =>
    scratchFile(
      "hpa.yaml",
      `apiVersion: v1\nkind: Service\nmetadata: { name: ranker }\n---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: ranker\n  namespace: search\n  annotations:\n    forewarm/target: ${annotation}\n`,
    );

  it.each([
    [["--config", file], 0, "is valid: 2 targets, and discovery in 1 namespace"],
    [[scratchFile("bad.yaml", CONFIG.replace("model", "modle"))], 2, 'did you mean "model"'],
    [[manifest('"maxFloor: 9"')], 0, "1 annotated autoscaler"],
    [
      ["--config", file, manifest('"maxFloor: 9"')],
      2,
      "HorizontalPodAutoscaler ranker: forewarm/target:1: maxFloor: is above",
    ],
    [[manifest("{ maxFloor: 9 }")], 2, "must be a string"],
  ])("needs no server (case %#)", async (words, exitCode, said) => {
    const { stdout, stderr, ...result } = await forewarm(["validate", ...words]);
    expect([result.exitCode, stdout + stderr]).toEqual([exitCode, expect.stringContaining(said)]);
  });
});
