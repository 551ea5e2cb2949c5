import { demo } from "../../jobs/demo.ts";
import { writeTextFile } from "../../src/files/text-file.ts";
import { backtestText, fleetText } from "../../src/report/backtest-text.ts";
import { demoText } from "../../src/report/demo-text.ts";
import { EXIT } from "../exit-codes.ts";
import { colors, print } from "../output.ts";

export async function demoCommand({ html }: { html?: string }): Promise<number> {
  const { week, raises, fleet } = await demo();
  const fleetTitle = colors.bold("Three generated models that are busy at different hours, in one pool of GPUs");
  print(
    [demoText(week, raises, colors), backtestText(week, colors), fleetTitle, fleetText(fleet, colors)].join("\n\n"),
  );
  if (html) {
    const { demoPage } = await import("../../src/report/html/backtest-page.ts");
    writeTextFile(html, demoPage(week, fleet));
  }
  return EXIT.done;
}
