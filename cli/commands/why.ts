import { why } from "../../jobs/why.ts";
import { UsageError } from "../../src/errors.ts";
import type { Explanation } from "../../src/journal/why.ts";
import { whyJson, whyText } from "../../src/report/why.ts";
import { loadFleet } from "../configured.ts";
import { readTimeFlag } from "../flags.ts";
import type { CommonOptions } from "../options.ts";
import { printResults } from "../output.ts";

export async function whyCommand(options: CommonOptions & { at?: string }): Promise<number> {
  const { config, services, targets } = await loadFleet(options);
  const timezone = targets.length === 1 ? targets[0]!.timezone : config.timezone;
  const atMs = readTimeFlag("--at", options.at, timezone) ?? Date.now();
  if (atMs > Date.now()) {
    throw new UsageError(
      `--at: "${options.at}" (${timezone}) is in the future. \`forewarm plan\` shows the floors to come.`,
    );
  }
  return printResults<Explanation>(await why(services, targets, atMs), options, {
    isDone: (result) => "atMs" in result,
    text: whyText,
    json: whyJson,
  });
}
