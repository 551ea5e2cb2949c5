import { type Notice, NOTICE_STATUS } from "../floor/reasons.ts";

export interface Finding {
  code: string;
  level: "ok" | "warning" | "failure";
  /** For anything but "ok", it ends in what to do. */
  message: string;
  /** YAML to paste. */
  snippet?: string;
}

export interface Diagnosis {
  name: string;
  status: "ok" | "failed";
  findings: Finding[];
}

export function fromNotice({ code, message }: Notice): Finding {
  return { code, level: NOTICE_STATUS[code] === "ok" ? "warning" : "failure", message };
}
