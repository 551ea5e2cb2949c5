import type { Notice } from "../floor/reasons.ts";
import type { Origins } from "../learning/learn.ts";
import type { Scenario, Comparison } from "./compare.ts";
import type { Verdict } from "./verdict.ts";

export interface Backtest extends Scenario, Comparison {
  name: string;
  status: "ok";
  notices: Notice[];
  origins: Origins;
  verdict: Verdict;
}
