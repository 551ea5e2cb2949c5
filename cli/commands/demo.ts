import { demo } from "../../jobs/demo.ts";
import { demoText } from "../../src/report/demo-text.ts";
import { colors, EXIT, print } from "../output.ts";

export async function demoCommand(): Promise<number> {
  print(demoText(await demo(), colors));
  return EXIT.done;
}
