import Holidays from "date-holidays";
import { expect, it } from "vitest";
import { holidayOn } from "../src/holidays.ts";
import { DAY_MS } from "../src/time.ts";
import { forewarm, scratchFile } from "./support/cli.ts";

const dayOf = (date: string) => Date.parse(date) / DAY_MS;

it("can read the calendar of every country", () => {
  const countries = Object.keys(new Holidays().getCountries());
  const off = countries.filter((country) => holidayOn([country], dayOf("2027-01-01")) === "all");
  expect(off.length).toBeGreaterThan(0.8 * countries.length);
});

it("knows the lunar new year, also in the built program", async () => {
  const schedules = [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 3 }];
  const config = scratchFile(
    "forewarm.yaml",
    JSON.stringify({ targets: [{ hpa: "a/b", holidays: ["SG"], schedules }] }),
  );
  const floorOn = async (date: string) =>
    JSON.parse((await forewarm(["plan", "--config", config, "--at", `${date} 12:00`, "--json"])).stdout).targets[0]
      .floor;
  expect([await floorOn("2026-02-16"), await floorOn("2026-02-17")]).toEqual([3, 1]);
});
