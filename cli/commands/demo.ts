import { demo } from "../../jobs/demo.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { backtestText } from "../../src/report/backtest-text.ts";
import { demoText } from "../../src/report/demo-text.ts";
import { EXIT } from "../exit-codes.ts";
import { colors, print } from "../output.ts";

export async function demoCommand({ html }: { html?: string }): Promise<number> {
  const { week, backtest, morning } = await demo();
  print(`${demoText(week, colors)}\n\n${backtestText(backtest, colors)}`);
  if (html) {
    const { demoPage } = await import("../../src/report/html/backtest-page.ts");
    writeTextFile(html, demoPage(backtest, await morning()));
  }
  return EXIT.done;
}
