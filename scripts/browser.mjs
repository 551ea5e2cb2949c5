import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export const browserPath = process.env.PATH.split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find((file) => existsSync(file));

export function launchBrowser() {
  if (!browserPath) throw new Error("Chromium is not on PATH. Install it, as with `apt-get install chromium`.");
  return chromium.launch({ executablePath: browserPath, args: ["--disable-quic", "--disable-gpu"] });
}
