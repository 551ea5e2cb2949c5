import { z } from "zod";

/** What set a learned capacity, and how that is explained to the user. */
export const CAPACITY_SIGNALS = {
  itl: "where inter-token latency reaches its goal",
  ttft: "where time to first token passed its goal",
  queue: "where requests began to queue",
  "kv-cache": "where the KV cache fills",
  preemptions: "where requests began to be preempted",
  extrapolated: "a cautious estimate from the latency curve, because the replicas were never pushed to their limit",
  "constant-load":
    "a cautious estimate, because tokens take over 50 ms and the load never varied. If that speed is acceptable, set itl",
  inherited: "kept from before the pods, the goals or Forewarm's version changed, until traffic shows the new limit",
  "never-pushed": "a lower bound, because the replicas were never pushed to their limit",
};

export type Signal = keyof typeof CAPACITY_SIGNALS;

const estimate = z.object({
  /** Requests a second, each with `tokens`. */
  rps: z.number().positive(),
  signal: z.enum(Object.keys(CAPACITY_SIGNALS) as Signal[]),
  tokens: z.object({ prompt: z.number().nonnegative(), generated: z.number().nonnegative() }).optional(),
  /** Only in version 1, where it included cached tokens. */
  tokensPerRequest: z.number().positive().optional(),
});

/** A learned capacity as it is kept between runs. */
export const storedCapacity = estimate.extend({
  /** A hash of the pods' image, arguments and GPUs. */
  setup: z.string(),
  setupSinceMs: z.int(),
  /** The latency goals that it holds for. Absent in version 1, where capacity was the most that a replica could serve. */
  goals: z.string().optional(),
  /** Set while it rests on less than two days of evidence. The next run then starts from `inherited` instead. */
  isProvisional: z.boolean().optional(),
  inherited: estimate.optional(),
});

export type Estimate = z.infer<typeof estimate>;
export type LearnedCapacity = z.infer<typeof storedCapacity>;
