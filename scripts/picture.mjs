// Makes the README's picture from the demo. Needs chromium on PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.mjs";

const folder = mkdtempSync(join(tmpdir(), "forewarm-picture-"));
const file = join(folder, "demo.html");
execFileSync(process.execPath, ["dist/cli/main.js", "demo", "--html", file]);
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 940, height: 640 }, deviceScaleFactor: 1.5 });
await page.goto(pathToFileURL(file).href);
// The picture has the advice, and the busiest day with and without Forewarm.
const { y, height } = await page.locator(".wide svg").nth(1).boundingBox();
await page.screenshot({
  path: "docs/demo.png",
  fullPage: true,
  clip: { x: 0, y: 14, width: 940, height: y + height - 16 },
});
await browser.close();
rmSync(folder, { recursive: true });
