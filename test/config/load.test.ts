import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { loadConfig, parseConfig, selectTargets } from "../../src/config/load.ts";
import { UsageError } from "../../src/errors.ts";
import { MINUTE_MS } from "../../src/time.ts";
import { scratchFile } from "../support/cli.ts";

const CLEAN = `prometheus:
  url: http://prometheus:9090
timezone: Europe/Berlin
targets:
  - hpa: inference/llama
    model: llama
    capacity: 4
    coldStart: 12m
    coverage: 0.9
    observe: true
    holidays: [2027-01-06]
    schedules:
      - { days: mon-fri, from: "09:00", to: "18:00", minReplicas: 4 }
`;
const parse = (source: string) => parseConfig(source, "forewarm.yaml");

describe("a config", () => {
  it("gets its defaults", () => {
    expect(parse("targets: [{ hpa: inference/llama }]").targets).toMatchObject([
      {
        name: "llama",
        replica: { coldStartMs: undefined },
        intervalMs: 5 * MINUTE_MS,
        coverage: 0.95,
        timezone: "UTC",
        observe: false,
      },
    ]);
  });

  it.each([
    ['"09:00"', "9:00"],
    ['"18:00"', "6 PM"],
    ["mon-fri", "Mon-Fri"],
    ["mon-fri", "Monday to Friday"],
    ["mon-fri", "[mon, Tues, wed-fri]"],
    ["mon-fri", "weekdays"],
    ["12m", "12 min"],
    ["12m", "11m60s"],
    ["capacity: 4", 'capacity: "4"'],
    ["0.9", "90%"],
    ["true", "yes"],
    ["[2027-01-06]", "2027/1/6"],
    [/\n/g, "\r\n"],
    [/: /g, ":\u00A0"],
    [/^.*$/s, "```yaml\n$&```"],
  ])("reads the same with %s typed as %j", (clean, typed) => {
    expect(parse(CLEAN.replace(clean, typed))).toEqual(parse(CLEAN));
  });

  it("reads the same from UTF-16", () => {
    expect(loadConfig(scratchFile("forewarm.yaml", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")))).toEqual(parse(CLEAN));
  });

  it("shares settings through anchors", () => {
    const source = "targets:\n  - &base { hpa: a/one, coldStart: 3m }\n  - { <<: *base, hpa: a/two }";
    expect(parse(source).targets[1]).toMatchObject({ name: "two", replica: { coldStartMs: 3 * MINUTE_MS } });
  });

  it.each([
    ["coldStart", "coldstart", 'forewarm.yaml:8: targets[0]: unknown setting "coldstart"; did you mean "coldStart"?'],
    ["coldStart", "maxReplicas", 'did you mean "maxFloor"?'],
    ["minReplicas", "replicas", 'did you mean "minReplicas"?'],
    ["12m", "12", "forewarm.yaml:8: targets[0].coldStart: expected a duration of up to 2h, with its unit"],
    ["12m", "12 minuets", 'but found "12 minuets"'],
    ["capacity: 4", "capacity: 0", "targets[0].capacity: expected requests a second above zero"],
    ["capacity: 4", "capacity: 80%", "targets[0].capacity: expected requests a second"],
    ["capacity: 4", "maxFloor: 100%", "targets[0].maxFloor: expected a whole number"],
    ["2027-01-06", "DE-XX", "a country or region such as US, GB or DE-BY"],
    ["0.9", "95", "expected a share from 0.5 to 0.999"],
    ["Europe/Berlin", "CET", "forewarm.yaml:3: timezone: expected a time zone such as Europe/Berlin"],
    ["2027-01-06", "06/01/2027", "targets[0].holidays[0]: expected a date such as"],
    ["2027-01-06", "2027-02-30", "expected a date such as"],
    ['"18:00"', "9:00", "schedules[0].to: is the same as from"],
    ["inference/llama", "llama", "expected namespace/name"],
    ["model: llama", "model: llama\n    query: up", "targets[0].query: cannot be set beside model"],
    ["targets:", "interval: 7m\ntargets:", "whole minutes that divide an hour"],
    ["targets:", "targets:\n  - hpa: inference/llama", "targets[1]: repeats HPA inference/llama from targets[0]"],
    ["    model", "\tmodel", "forewarm.yaml:6: not valid YAML"],
    [CLEAN, "", "targets: is missing; expected a list"],
  ])("with %j as %j is refused: %s", (clean, typed, message) => {
    expect(() => parse(CLEAN.replace(clean, typed))).toThrow(message);
  });

  it.each([
    "url: http://me:hunter2@prometheus",
    "url: http://p\n  headers: { authorization: Bearer hunter2 }",
    "url: me:hunter2@p",
  ])("refuses the secret in %j without repeating it", (line) => {
    expect(() => parse(CLEAN.replace(/url.*/, line))).toThrow(/^(?!.*hunter2).*prometheus\./s);
  });

  it("suggests the near target", () => {
    expect(() => selectTargets(parse(CLEAN).targets, "lama")).toThrow('Did you mean "llama"?');
  });

  it("is either read or refused with its file and line, whatever is typed into it", () => {
    const property = fc.property(
      fc.nat(CLEAN.length),
      fc.nat(12),
      fc.oneof(fc.string(), fc.json()),
      (at, cut, typed) => {
        let refusal = new UsageError("forewarm.yaml: none");
        try {
          parse(CLEAN.slice(0, at) + typed + CLEAN.slice(at + cut));
        } catch (error) {
          refusal = error as Error;
        }
        expect(refusal).toBeInstanceOf(UsageError);
        expect(refusal.message).toMatch(/^forewarm\.yaml:/);
      },
    );
    fc.assert(property, { seed: 11, numRuns: 1000 });
  });
});

it("refuses a webhook that was typed as the Slack channel, without printing it", () => {
  const config = "slack: { channel: https://hooks.example.com/T0/B0/secret }\ntargets: [{ hpa: inference/llama }]";
  expect(() => parseConfig(config, "forewarm.yaml")).toThrow("SLACK_WEBHOOK_URL, but found something else");
});
