groups:
  - name: forewarm
    rules:
      # The series of a stopped worker disappear, so these rules use the last value of the past day.
      - record: target:forewarm_missed_ticks
        expr: |
          (time() - max by (target) (max_over_time(forewarm_last_success_timestamp_seconds[1d])))
          / max by (target) (max_over_time(forewarm_interval_seconds[1d]))
      - record: target:forewarm_raised_replicas
        expr: max by (target) (forewarm_raised_replicas)
      - alert: ForewarmStoppedWithFloorRaised
        expr: target:forewarm_missed_ticks > 3 and on (target) last_over_time(target:forewarm_raised_replicas[1d]) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Forewarm has stopped while the floor of {{ $labels.target }} is raised.
          description: Those GPUs are paid for until it runs again. Check its pods, or run `forewarm restore --all`.
      - alert: ForewarmStopped
        expr:
          target:forewarm_missed_ticks > 3 unless on (target) last_over_time(target:forewarm_raised_replicas[1d]) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Forewarm has stopped for {{ $labels.target }}.
          description: No replicas will be started ahead of the next peak. Check its pods and their logs.
      - alert: ForewarmTargetFailing
        expr: max by (target, reason) (forewarm_status{status="failed"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Forewarm cannot serve {{ $labels.target }}: {{ $labels.reason }}."
          description: Run `forewarm doctor`, which says how to fix it.
      - alert: ForewarmTargetDegraded
        expr: max by (target, reason) (forewarm_status{status="degraded", reason!="pool-short"})
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Forewarm is degraded for {{ $labels.target }}: {{ $labels.reason }}."
          description: Run `forewarm doctor`, which says how to fix it.
      # A Pushgateway keeps the last values of a target that was removed or has left its pool, so those are filtered out.
      - alert: ForewarmPoolShort
        expr: |
          max by (pool) (
            forewarm_pool_short_gpus
            and on (target) forewarm_status{status!="ok"}
            and on (target) target:forewarm_missed_ticks <= 3
          ) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The pool {{ $labels.pool }} is short by {{ $value }} GPUs.
          description: Run `forewarm plan` to see which targets get too few replicas. Add GPUs, or change priorities.
      # The rules above stop firing after a day without metrics. This one does not.
      - alert: ForewarmSilent
        expr: absent(forewarm_status)
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: No metrics have come from Forewarm for an hour.
          description: If it has stopped, floors stay where they were. Check its pods, and that they are scraped.
