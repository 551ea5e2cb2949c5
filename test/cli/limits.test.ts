import { expect, it } from "vitest";
import { forewarm, scratchFile } from "../support/cli.ts";

const levels = Array.from({ length: 30 }, (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`);
const history = (file: string) => ["plan", "--capacity", "4", "--history", file];
const config = (text: string) => ["plan", "--config", scratchFile("forewarm.yaml", text)];

it.each([
  [
    "two rows a century apart",
    history(scratchFile("a.csv", "1927-01-01T00:00Z,1\n2027-01-01T00:00Z,2")),
    "limit of 3 years",
  ],
  ["a file with no end", history("/dev/zero"), "limit of 64 MB"],
  ["too many rows", history(scratchFile("a.csv", "1800000000,1\n".repeat(2_100_000))), "over 2000000 rows"],
  ["one endless line", history(scratchFile("a.csv", ",".repeat(30_000_000))), "line of over"],
  ["too many columns", history(scratchFile("a.csv", `1800000000${",1".repeat(400_000)}\n`.repeat(9))), "10000 columns"],
  ["deeply nested JSON", history(scratchFile("a.json", '{"a":'.repeat(5_000_000))), "over 750000 samples"],
  ["an alias bomb", config(["l0: &l0 [x]", ...levels].join("\n")), "aliases cannot be expanded"],
  ["endless nesting", config("[".repeat(50_000)), "not valid YAML"],
  ["too many targets", config(`targets:\n${"  - { hpa: a/b }\n".repeat(2001)}`), "limit of 2000"],
])("refuses %s within a small heap", async (_, words, message) => {
  const refusal = await forewarm(words, { NODE_OPTIONS: "--max-old-space-size=200" });
  expect(refusal).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
});

it("adds up 2,000 mostly empty pod columns within a small heap", async () => {
  const header = Array.from({ length: 2000 }, (_, pod) => `,pod-${pod}`).join("");
  const row = (_, step) =>
    `${1_800_000_000 + step * 300}${",".repeat(step % 1999)},1.5,2${",".repeat(1998 - (step % 1999))}`;
  const file = scratchFile("pods.csv", [`time${header}`, ...Array.from({ length: 4000 }, row)].join("\n"));
  const plan = await forewarm([...history(file), "--sum"], { NODE_OPTIONS: "--max-old-space-size=100" });
  expect(plan).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/peaking\s+at\s+3\.5\s+req\/s/) });
});
