import { forewarm } from "../test/support/cli.ts";

const REPORT_MEMORY =
  "--import=data:text/javascript,process.on('exit',()=>console.error('maxRSS',process.resourceUsage().maxRSS))";

/** The whole process, start-up included: the fastest of several runs, and its peak memory. */
export async function measure(words: string[], environment = {}, { runs = 3, exitCode = 0 } = {}) {
  const samples = [];
  for (let run = 0; run < runs; run++) {
    const result = await forewarm(words, { ...environment, NODE_OPTIONS: REPORT_MEMORY });
    if (result.exitCode !== exitCode) throw new Error((result.stdout + result.stderr).slice(0, 2000));
    samples.push({
      seconds: round(result.durationMs / 1000),
      megabytes: Math.round(Number(/maxRSS (\d+)/.exec(result.stderr)![1]) / 1024),
    });
  }
  return samples.toSorted((first, second) => first.seconds - second.seconds)[0]!;
}

export const round = (value: number) => Number(value.toPrecision(3));
