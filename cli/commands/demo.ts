import { demo } from "../../jobs/demo.ts";
import { backtestText } from "../../src/report/backtest-text.ts";
import { demoText } from "../../src/report/demo-text.ts";
import { EXIT } from "../exit-codes.ts";
import { colors, print } from "../output.ts";

export async function demoCommand(): Promise<number> {
  const { week, backtest } = await demo();
  print(`${demoText(week, colors)}\n\n${backtestText(backtest, colors)}`);
  return EXIT.done;
}
