import { type Notice, NOTICE_STATUS } from "../floor/reasons.ts";

export interface Finding {
  code: string;
  level: "ok" | "warning" | "failure";
  /** A warning or a failure also says what to do. */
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
