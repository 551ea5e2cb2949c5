import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { demoScenario } from "../../src/demo/scenario.ts";
import { forewarm, ROOT, scratch, scratchFile } from "../support/cli.ts";
import { toCsv } from "../support/traffic.ts";

const planWords = ["plan", "--history", scratchFile("traffic.csv", toCsv(demoScenario().series)), "--capacity", "4"];
// What `npm test` sets would point a nested npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package|lifecycle|command)/i.test(name)),
);
const quickly = { npm_config_prefer_offline: "true", npm_config_audit: "false" };
const within = (cwd: string) => execa({ cwd, env: { ...env, ...quickly }, extendEnv: false });
const folder = () => mkdtempSync(join(scratch, "place-"));

/** The files that git would have, in a repository of their own, so that no build disturbs the checkout's. */
async function freshRepository() {
  const copy = folder();
  const { stdout } = await within(ROOT)`git ls-files --cached --others --exclude-standard`;
  for (const file of stdout.split("\n")) cpSync(join(ROOT, file), join(copy, file));
  await within(copy)`git init -q`;
  await within(copy)`git add .`;
  await within(copy)`git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm copy`;
  return copy;
}

describe("installed outside the checkout", () => {
  it("is packed with only what runs", async () => {
    const staged = folder();
    for (const name of ["package.json", "README.md", "LICENSE", "dist", "cli", "docs"])
      cpSync(join(ROOT, name), join(staged, name), { recursive: true });
    await within(staged)`npm pkg delete scripts.prepare`;
    const [{ files }] = JSON.parse((await within(staged)`npm pack --dry-run --json`).stdout);
    expect(files.map(({ path }) => path).filter((path) => !/^dist\/.*\.js$/.test(path))).toEqual([
      "LICENSE",
      "README.md",
      "package.json",
    ]);
  });

  it("works from a git URL, for which npm builds, packs and installs it", async () => {
    const inProject = within(folder());
    await inProject`npm install --prefix . ${`git+file://${await freshRepository()}`}`;
    expect((await inProject`node_modules/.bin/forewarm demo`).stdout).toContain("Use Forewarm");
    expect((await inProject`node_modules/.bin/forewarm ${planWords}`).stdout).toContain("24 hours from");
  });

  it("works after the Dockerfile's steps, as an unprivileged user who can write nowhere in it", async () => {
    const stages: string[] = [];
    const steps = readFileSync(join(ROOT, "Dockerfile"), "utf8").matchAll(/^([A-Z]+) (.*)$/gm);
    const settings: Record<string, string> = {};
    for (const [, step, rest] of steps) {
      if (step === "FROM") stages.push(folder());
      const [root, app] = [stages.at(-1)!, join(stages.at(-1)!, "app")];
      if (step === "WORKDIR") mkdirSync(root + rest);
      else if (step === "RUN") await within(app)`sh -c ${rest!}`;
      else if (step === "COPY") {
        const words = rest!.replace("--from=build ", "").split(" ");
        const [from, to] = [rest!.startsWith("--from") ? stages[0]! : ROOT, words.pop()!];
        await within(app)`cp -R ${words.map((word) => join(from, word))} ${to}`;
      } else settings[step!] = rest!;
    }
    const image = stages.at(-1)!;
    const [uid, gid] = settings.USER!.split(":").map(Number);
    chmodSync(scratch, 0o755);
    await execa`chmod -R a+rX,a-w ${image}`;
    const [, main] = JSON.parse(settings.ENTRYPOINT!);
    // Only root can become someone else; anyone else is unprivileged already.
    const user = process.getuid?.() === 0 ? { uid, gid } : {};
    const inImage = execa({ cwd: image, env: {}, extendEnv: false, reject: false, ...user });
    const [demo, worker] = [
      await inImage`${process.execPath} ${image + main} demo`,
      await inImage`${process.execPath} ${image + main} worker`,
    ];
    await execa`chmod -R u+w ${image}`;
    expect(uid).toBeGreaterThan(0);
    expect(demo.stdout).toContain("Use Forewarm");
    expect(worker.stderr).toContain("Cannot read the config");
    await expect(execa`test -e ${image}/app/node_modules/vitest`).rejects.toThrow("exit code 1");
  });
});

it.each(["--help", "--version"])("%s loads no library but the argument parser", async (flag) => {
  const { stdout, stderr } = await forewarm([flag], { NODE_DEBUG: "esm" });
  expect(stdout).toMatch(flag === "--help" ? /Examples:/ : /^\d+\.\d+\.\d+$/);
  expect([...new Set(stderr.match(/node_modules\/[\w@-]+/g))]).toEqual(["node_modules/commander"]);
});
