import type { Notice } from "../floor/reasons.ts";
import type { Arena, Comparison } from "./compare.ts";
import type { Verdict } from "./verdict.ts";

export interface Backtest extends Arena, Comparison {
  name: string;
  status: "ok";
  notices: Notice[];
  verdict: Verdict;
}
