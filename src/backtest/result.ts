import type { Notice } from "../floor/reasons.ts";
import type { Origins } from "../learning/learn.ts";
import type { Arena, Comparison } from "./compare.ts";
import type { Verdict } from "./verdict.ts";

export interface Backtest extends Arena, Comparison {
  name: string;
  status: "ok";
  notices: Notice[];
  origins: Origins;
  verdict: Verdict;
}
