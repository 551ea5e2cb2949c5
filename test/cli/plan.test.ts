import { describe, expect, it } from "vitest";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { toCsv } from "../support/traffic.ts";

// Berlin's clocks go forward on Sunday 28 March.
const mondaySpike = scratchFile(
  "traffic.csv",
  toCsv(
    generateTraffic({
      startMs: Date.parse("2027-02-22T00:00+01:00"),
      days: 38,
      timezone: "Europe/Berlin",
      shape: ({ weekday, hour }) => (weekday === 1 && hour === 9 ? 38 : 2),
    }),
  ),
);
const fromFile = ["plan", "--history", mondaySpike, "--capacity", "4", "--timezone", "Europe/Berlin"];
const planOf = async (...words: string[]) => JSON.parse((await forewarm([...words, "--json"])).stdout).targets[0];

describe("plan, with a spike only on Mondays at 09:00", () => {
  it.each(["2027-03-22 08:45", "2027-03-29 08:45"])("covers it at %s", async (time) => {
    const { floor, reason } = await planOf(...fromFile, "--at", time);
    expect(reason).toBe("forecast");
    expect(floor).toBeGreaterThanOrEqual(10);
    expect(floor).toBeLessThanOrEqual(13);
  });

  it.each(["2027-03-29 08:00", "2027-03-23 08:45", "2027-03-30 08:45", "2027-03-30 09:15"])(
    "stays low at %s",
    async (time) => {
      expect((await planOf(...fromFile, "--at", time)).floor).toBe(1);
    },
  );

  it("shows it the evening before, in JSON and as text", async () => {
    const evening = [...fromFile, "--at", "2027-03-28 20:00"];
    const { name, timeline } = await planOf(...evening);
    const raised = timeline.filter(({ floor }) => floor > 5);
    expect([name, timeline.length, raised[0].time, raised.at(-1).time]).toEqual([
      "traffic",
      288,
      "2027-03-29T06:45:00Z",
      "2027-03-29T08:55:00Z",
    ]);
    expect(raised[0].upper).toBeGreaterThan(raised[0].expected);
    const { stdout } = await forewarm(evening);
    // The clocks changed that day, so the hour after the spike is covered too.
    expect(stdout).toMatch(/Floor +▂{25}█{5}▂{18} /);
    expect(stdout).toMatch(/Mon 08:45 +1\d.*forecast/);
    expect(stdout).not.toContain("\u001B");
  });

  it("takes settings and schedules from a config's target, and contacts no server", async () => {
    const schedules = [{ days: "mon", from: "07:00", to: "08:00", minReplicas: 7 }];
    const target = {
      hpa: "inference/llama",
      model: "llama",
      capacity: 4,
      maxFloor: 3,
      timezone: "Europe/Berlin",
      schedules,
    };
    const config = scratchFile("forewarm.yaml", JSON.stringify({ targets: [target] }));
    const at = (time: string) =>
      planOf("plan", "--history", mondaySpike, "--config", config, "--at", `2027-03-29 ${time}`);
    expect(await at("07:00")).toMatchObject({ name: "llama", floor: 7, reason: "schedule", notices: [] });
    expect(await at("08:45")).toMatchObject({ floor: 3, reason: "capped-by-max-floor" });
    const earlier = await forewarm(["plan", "--history", mondaySpike, "--config", config, "--at", "2027-03-29 06:00"]);
    expect(earlier.stdout).toContain("capped-by-max-floor: At Mon 08:45");
  });

  it("shows several targets in one table, and each in full with --details", async () => {
    const schedules = [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 3 }];
    const targets = ["a", "b"].map((name) => ({ hpa: `inference/${name}`, schedules }));
    const config = ["--config", scratchFile("forewarm.yaml", JSON.stringify({ targets }))];
    const [brief, full] = await Promise.all([
      forewarm(["plan", ...config]),
      forewarm(["plan", ...config, "--details"]),
    ]);
    for (const { stdout } of [brief, full]) expect(stdout).toMatch(/b +schedule +3 +3 +3 +72\n +Total +6 +6 +6 +144\n/);
    expect([brief, full].map(({ stdout }) => stdout.includes("b: floor 3 (schedule)"))).toEqual([false, true]);
  });

  it("refuses a time long after the file's end", async () => {
    expect(await forewarm([...fromFile, "--at", "2027-06-01"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("Pick a time in it"),
    });
  });

  it("says that a time after the last sample is the reason for its warnings", async () => {
    const history = scratchFile("short.csv", "timestamp,rps\n2027-01-04T00:00:00Z,1\n2027-01-04T00:01:00Z,2\n");
    const at = (time) => forewarm(["plan", "--history", history, "--capacity", "4", "--at", time]);
    const [last, later] = await Promise.all([at("2027-01-04 00:01"), at("2027-01-04 06:00")]);
    expect(later.stdout).toMatch(/^--at is after the last sample/);
    expect(last.stdout).toMatch(/^short: /);
  });

  it("says what little history cannot show", async () => {
    expect(await planOf(...fromFile, "--at", "2027-02-22 06:00")).toMatchObject({
      floor: 1,
      notices: [{ code: "short-history" }],
    });
  });
});
