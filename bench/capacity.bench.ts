import { extent, range, rollup } from "d3-array";
import { expect, it } from "vitest";
import { learnCapacity } from "../src/learning/capacity.ts";
import { usualMix, workPerRequest } from "../src/learning/mix.ts";
import { DEFAULT_PROMPT_WEIGHT, learnPromptWeight } from "../src/learning/prompt-weight.ts";
import { createSplicer, readTable, toMeasurements } from "./capacity-histories.ts";

// A folder of recordings of one vLLM replica. docs/learning.md describes its files.
const folder = process.env.VLLM_RECORDINGS;

const STEPS = 4 * 288;
const GOALS = {
  "no goal": {},
  "itl 50ms": { tokenLatencyGoalMs: 50 },
  "itl 50ms, ttft 2s": { tokenLatencyGoalMs: 50, firstTokenGoalMs: 2000 },
};
/** Load at an hour, as a share of the most that a replica can serve. */
const wave = (low: number, high: number) => (hour: number) =>
  low + ((high - low) * (1 - Math.cos((hour / 6) * Math.PI))) / 2;
const LOADS = {
  overloaded: wave(0.2, 1.25),
  "up to 90%": wave(0.2, 0.9),
  "up to 60%": wave(0.2, 0.6),
  "up to 40%": wave(0.2, 0.4),
  "always 60%": () => 0.6,
  "always 85%": () => 0.85,
  "30%, then overloaded": (hour: number) => (hour % 12 < 10 ? 0.3 : 1.25),
};
function kindOf(load: string) {
  if (load.startsWith("always")) return "one constant load";
  if (load.includes("then")) return "quiet or overloaded";
  return /40|60/.test(load) ? "never pushed" : "pushed";
}
const byDay = (day: string, night: string) => (hour: number) => (hour % 24 < 12 ? night : day);
const MIXES: Record<string, (hour: number) => string> = {
  ...Object.fromEntries(["chat", "rag", "prefix", "long", "chatmax"].map((mix) => [mix, () => mix])),
  "chat by day, rag by night": byDay("chat", "rag"),
  "chat by day, long by night": byDay("chat", "long"),
  "rag by day, long by night": byDay("rag", "long"),
  "cache hits by day only": byDay("prefix", "rag"),
  "cache hits end on the last day": (hour) => (hour < 72 ? "prefix" : "rag"),
  "chat, rag and long in turn": (hour) => ["chat", "rag", "long"][Math.floor(hour / 12) % 3],
};

it.skipIf(!folder)("learned capacity, as a percentage of the acceptable rate (the goal is 75 to 108)", () => {
  const truths = new Map(readTable(folder!, "capacities").map((row) => [String(row.mix), row]));
  const splicer = createSplicer(folder!);
  const shares: { kind: string; share: number }[] = [];

  function score(steps, mixes: Set<string>, loadKind: string) {
    const measurements = toMeasurements(steps);
    const weight = learnPromptWeight(measurements, []);
    const mix = usualMix(measurements, weight ?? DEFAULT_PROMPT_WEIGHT);
    const cells = Object.entries(GOALS).map(([name, goals]) => {
      const { capacity } = learnCapacity({ measurements, mix, ...goals, setup: "", known: undefined, exclude: [] });
      const each = [...mixes].map((mixName) => {
        const truth = truths.get(mixName)!;
        const tokens = { prompt: truth.prompt_tokens - truth.shared_prefix_tokens, generated: truth.output_tokens };
        const rps = (capacity!.rps * workPerRequest(mix)) / workPerRequest({ ...mix, tokens });
        if (!truth.acceptable_rps) return `${rps.toFixed(1)} of at most ${truth.sustainable_rps} req/s`;
        const share = Math.round((100 * rps) / truth.acceptable_rps);
        shares.push({ kind: `${mixes.size < 3 ? "one or two mixes" : "three mixes"}, ${loadKind}`, share });
        return share;
      });
      return [name, `${each.join(", ")} (${capacity!.signal})`];
    });
    return { weight, ...Object.fromEntries(cells) };
  }

  const table = {};
  for (const [mixName, mixAt] of Object.entries(MIXES)) {
    for (const [loadName, loadAt] of Object.entries(LOADS)) {
      const hours = range(STEPS).map((step) => step / 12);
      const steps = hours.map((hour) =>
        splicer.steadyStep(mixAt(hour), loadAt(hour) * truths.get(mixAt(hour))!.sustainable_rps),
      );
      table[`${mixName}; ${loadName}`] = score(steps, new Set(hours.map(mixAt)), kindOf(loadName));
    }
  }
  const ramps = Object.fromEntries(["chat", "rag", "long"].map((mix) => [mix, splicer.rampSteps(mix, STEPS)]));
  for (const [mixName, mixAt] of Object.entries(MIXES)) {
    const mixes = range(STEPS).map((step) => mixAt(step / 12));
    if (!mixes.every((mix) => mix in ramps)) continue;
    table[`${mixName}; ramp`] = score(
      mixes.map((mix, step) => ramps[mix][step]),
      new Set(mixes),
      kindOf("ramp"),
    );
  }
  console.table(table);
  const summary = (ofKind: typeof shares) => ({
    results: ofKind.length,
    withinGoal: ofKind.filter(({ share }) => share >= 75 && share <= 108).length,
    range: extent(ofKind, ({ share }) => share).join(" to "),
  });
  console.table(Object.fromEntries(rollup(shares, summary, ({ kind }) => kind)));
  expect(shares.length).toBeGreaterThan(0);
});
