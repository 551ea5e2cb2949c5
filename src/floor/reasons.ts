/** Degraded: the floor is set, but something needs attention. Failed: Forewarm cannot do its job for the target. */
export type Status = "ok" | "degraded" | "failed";

/** The status that each notice gives its target. The codes are public: docs/operations.md explains each. */
export const NOTICE_STATUS = {
  "short-history": "ok",
  "traffic-stopped": "ok",
  retired: "ok",
  "bad-samples": "ok",
  "missing-rows": "ok",
  "capped-by-max-floor": "ok",
  "capped-by-maximum": "ok",
  "resting-raised": "ok",
  "resting-lowered": "ok",
  reverted: "ok",
  "pin-expired": "ok",
  "object-not-read": "ok",
  "capped-by-experience": "ok",
  "release-waiting": "ok",
  "hpa-not-modelled": "ok",
  "pods-not-read": "ok",
  "store-unavailable": "ok",
  "store-damaged": "ok",
  "extras-not-read": "ok",
  "state-recovered": "ok",
  "state-not-copied": "ok",
  "read-only": "ok",
  "schedule-below-resting": "ok",
  "capped-by-pool": "ok",
  "pool-short": "degraded",
  "quota-exceeded": "degraded",
  "pool-unknown": "failed",
  "samples-disagree": "degraded",
  "journal-unavailable": "ok",
  "bad-config": "failed",
  "unsupported-mode": "failed",
  "owned-by-other-install": "failed",
  "pin-declined": "failed",
  "keda-trigger-failing": "failed",
  "keda-scale-in-paused": "degraded",
  "keda-scale-out-paused": "degraded",
  "no-gpu": "degraded",
  "not-ready": "degraded",
  "no-capacity": "degraded",
  "bookkeeping-failed": "degraded",
  "history-gap": "degraded",
  "prometheus-unavailable": "degraded",
  "query-rejected": "degraded",
  "no-series": "degraded",
  "several-series": "degraded",
  "partial-response": "degraded",
  "no-forecast": "failed",
  "bad-pin": "failed",
  contested: "failed",
  "future-tick": "failed",
  "scaled-to-zero": "failed",
  "keda-paused": "failed",
  "keda-idle": "failed",
  "owned-by-controller": "failed",
  "bad-annotation": "failed",
  "restore-declined": "failed",
  "not-found": "failed",
  forbidden: "failed",
  conflict: "failed",
  rejected: "failed",
  "no-cluster": "failed",
  "cluster-unavailable": "failed",
  "internal-error": "failed",
} as const satisfies Record<string, Status>;

export type NoticeCode = keyof typeof NOTICE_STATUS;

/** What can set a floor when nothing is wrong. */
export const FLOOR_REASONS = [
  "resting",
  "schedule",
  "event",
  "forecast",
  "present-load",
  "hold",
  "last-forecast",
  "spare",
  "pinned",
  "stale-tick",
  "restored",
  "unchanged",
] as const;

export type Reason = (typeof FLOOR_REASONS)[number] | NoticeCode;

export interface Notice {
  code: NoticeCode;
  message: string;
}

/** A number of replicas and why. */
export interface Claim {
  replicas: number;
  reason: Reason;
  message: string;
}

export function statusOf(notices: readonly Notice[]): Status {
  const statuses: Status[] = notices.map(({ code }) => NOTICE_STATUS[code]);
  return (["failed", "degraded"] as const).find((status) => statuses.includes(status)) ?? "ok";
}
