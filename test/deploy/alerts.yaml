# For `promtool test rules`. Every target's last success is at minute 10, but that of "healthy".
rule_files: [../../deploy/chart/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      # A worker that died, so that its series vanish.
      - { series: 'forewarm_last_success_timestamp_seconds{target="raised"}', values: 0+60x10 stale }
      - { series: 'forewarm_interval_seconds{target="raised"}', values: 300x10 stale }
      - { series: 'forewarm_raised_replicas{target="raised"}', values: 0x5 4x4 stale }
      # A Pushgateway, which goes on serving the last push.
      - { series: 'forewarm_last_success_timestamp_seconds{target="resting"}', values: 0+60x10 600x120 }
      - { series: 'forewarm_interval_seconds{target="resting"}', values: 300x130 }
      - { series: 'forewarm_raised_replicas{target="resting"}', values: 4x5 0x125 }
      - { series: 'forewarm_last_success_timestamp_seconds{target="healthy"}', values: 0+60x130 }
      - { series: 'forewarm_interval_seconds{target="healthy"}', values: 300x130 }
      - { series: 'forewarm_raised_replicas{target="healthy"}', values: 4x130 }
      - { series: 'forewarm_status{target="fought", status="failed", reason="contested"}', values: 1x130 }
      - { series: 'forewarm_status{target="blind", status="degraded", reason="history-gap"}', values: 1x130 }
      - { series: 'forewarm_status{target="healthy", status="degraded", reason="pool-short"}', values: 1x130 }
      - { series: 'forewarm_pool_short_gpus{target="healthy", pool="h100"}', values: 0x20 6x110 }
      # The last push of a target that no longer runs.
      - { series: 'forewarm_status{target="resting", status="degraded", reason="pool-short"}', values: 1x130 }
      - { series: 'forewarm_pool_short_gpus{target="resting", pool="a100"}', values: 0x20 2x110 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 14m, exp_samples: [] }
      - expr: count by (alertname, target, pool) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - { labels: '{alertname="ForewarmStoppedWithFloorRaised", target="raised"}', value: 1 }
          - { labels: '{alertname="ForewarmStopped", target="resting"}', value: 1 }
          - { labels: '{alertname="ForewarmTargetFailing", target="fought"}', value: 1 }
          - { labels: '{alertname="ForewarmTargetDegraded", target="blind"}', value: 1 }
          - { labels: '{alertname="ForewarmPoolShort", pool="h100"}', value: 1 }
  - interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples: [{ labels: '{alertname="ForewarmSilent"}', value: 1 }]
