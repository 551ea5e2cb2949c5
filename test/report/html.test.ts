import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { browserPath, launchBrowser } from "../../scripts/browser.mjs";
import { dayPage } from "../../src/report/html/day-page.ts";
import { rangePage } from "../../src/report/html/range-page.ts";
import { demoScenario } from "../../src/demo/scenario.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { HOSTILE, morningReport, morningReports, recordedRange } from "../support/reports.ts";
import { toCsv } from "../support/traffic.ts";

describe.skipIf(!browserPath && process.env.CI !== "true")("a page in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => (browser = await launchBrowser()) && undefined, 60_000);
  afterAll(() => browser.close());

  async function open(file: string, width: number) {
    const page = await browser.newPage({ viewport: { width, height: 800 } });
    const events: string[] = [];
    page.on("console", (message) => events.push(message.text())).on("pageerror", (error) => events.push(error.message));
    page.on("request", (request) => request.url() !== pathToFileURL(file).href && events.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    const seen = await page.evaluate(() => ({
      drawn: [...document.querySelectorAll("svg")].filter(
        (svg) =>
          svg.checkVisibility() &&
          svg.querySelector("title") &&
          [...svg.querySelectorAll("path, rect, circle")].some((mark) => mark.getBBox().width > 5),
      ).length,
      overflows: document.documentElement.scrollWidth > innerWidth,
      scripts: document.scripts.length,
      text: document.body.innerText,
    }));
    return { ...seen, events };
  }

  const history = [
    "--history",
    scratchFile(`${HOSTILE.replaceAll("/", "")}.csv`, toCsv(demoScenario().series)),
    "--capacity",
    "4",
  ];

  it.each([
    ["plan", history, 3],
    ["backtest", history, expect.toBeOneOf([3, 4])],
    ["demo", [], expect.toBeOneOf([5, 6])],
  ])(
    "from %s has its charts drawn, on a desk and a phone, with no errors or requests",
    async (command, flags, drawn) => {
      const file = scratchFile("page.html", "");
      expect((await forewarm([command, ...flags, "--html", file])).exitCode).toBe(0);
      expect(readFileSync(file, "utf8")).not.toMatch(/NaN|undefined/);
      for (const width of [1200, 375])
        expect(await open(file, width)).toMatchObject({ drawn, overflows: false, scripts: 0, events: [] });
    },
  );

  const pool = { name: HOSTILE, gpus: 12, spare: "free" };
  const replica = { capacityRps: 4, gpusPerReplica: 1 };
  const members = [
    { name: HOSTILE, pool, replica },
    { name: "small", pool, replica },
  ];
  it.each([
    ["a fleet's plan", async () => dayPage(await morningReports(members)), 4],
    ["a range report", async () => rangePage(await recordedRange(members)), 3],
  ])("of %s draws GPUs against the pool's size", async (_, makePage, drawn) => {
    const html = await makePage();
    expect(html).not.toMatch(/NaN|undefined/);
    const text = expect.stringContaining("Pool: 12 GPUs");
    for (const width of [1200, 375])
      expect(await open(scratchFile("page.html", html), width)).toMatchObject({
        drawn,
        text,
        overflows: false,
        scripts: 0,
        events: [],
      });
  });

  it("keeps names and messages as text", async () => {
    const failed = {
      name: HOSTILE,
      status: "failed",
      floor: null,
      reason: "forbidden",
      message: HOSTILE,
      notices: [{ code: "forbidden", message: HOSTILE }],
    };
    const seen = await open(scratchFile("page.html", dayPage([await morningReport(), failed])), 1200);
    expect(seen).toMatchObject({
      drawn: 4,
      scripts: 0,
      events: [],
      text: expect.stringContaining(`${HOSTILE}: ${HOSTILE}`),
    });
  });
});
