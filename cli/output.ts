import picocolors from "picocolors";
import type { TargetResult } from "../src/floor/result.ts";
import { resultText } from "../src/report/result-text.ts";
import type { Colors } from "../src/report/terminal.ts";
import { EXIT } from "./exit-codes.ts";

// Node's check honours NO_COLOR and TERM=dumb; a pipe has no such method.
export const colors = picocolors.createColors(process.stdout.isTTY === true && process.stdout.hasColors());

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

export function exitCodeFor(results: readonly Pick<TargetResult, "status">[]): number {
  return results.some(({ status }) => status === "failed") ? EXIT.failed : EXIT.done;
}

/** How to show a job's own kind of result. A target that failed has only a plain one. */
interface View<Result> {
  isDone: (result: Result | TargetResult) => result is Result;
  text: (result: Result, colors: Colors) => string;
  json?: (result: Result) => object;
}

/** Prints the results and gives the exit code. */
export function printResults<Result extends Pick<TargetResult, "status">>(
  results: readonly (Result | TargetResult)[],
  options: { json?: boolean },
  view?: View<Result>,
): number {
  if (options.json) {
    printJson({ targets: results.map((result) => (view?.isDone(result) && view.json ? view.json(result) : result)) });
  } else {
    const texts = results.map((result) =>
      view?.isDone(result) ? view.text(result, colors) : resultText(result as TargetResult, colors),
    );
    print(texts.join(view ? "\n\n" : "\n") || "There are no targets.");
  }
  return exitCodeFor(results);
}
