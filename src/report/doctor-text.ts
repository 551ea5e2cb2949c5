import type { Diagnosis } from "../diagnosis/finding.ts";
import type { Colors } from "./terminal.ts";

export function doctorText({ name, findings }: Diagnosis, colors: Colors): string {
  const marks = { ok: colors.green("ok  "), warning: colors.yellow("WARN"), failure: colors.red("FAIL") };
  const lines = findings.flatMap(({ level, code, message, snippet }) => [
    `  ${marks[level]}  ${level === "ok" ? "" : `${code}: `}${message}`,
    ...(snippet?.split("\n").map((line) => `          ${line}`) ?? []),
  ]);
  return [colors.bold(name), ...lines].join("\n");
}
