image:
  # Build the Dockerfile at the root of the project, and push it to your registry.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The contents of forewarm.yaml. RBAC, the tick's schedule and the report's all follow from it.
config:
  targets: []

# "cronjob", or "worker" for BullMQ workers on your own Redis.
mode: cronjob
worker:
  replicas: 2

# The daily report's CronJob. It is made only with a secretName, since it needs Slack.
report:
  enabled: true

# A Secret whose keys become environment variables: SLACK_WEBHOOK_URL, SLACK_BOT_TOKEN, REDIS_URL, PUSHGATEWAY_URL.
secretName: ""
env: []
# For the files that the config names, such as prometheus.bearerTokenFile.
volumes: []
volumeMounts: []

release:
  # Hooks that restore floors on an uninstall, or when a target is dropped. Turn them off under Argo CD.
  hooks: true
  # Restore even where that removes replicas that the load needs.
  force: false

# These need the Prometheus Operator, and Grafana's dashboard sidecar.
monitoring:
  podMonitor: false
  rules: false
  dashboard: false
  labels: {}

resources:
  requests: { cpu: 250m, memory: 256Mi }
  limits: { memory: 768Mi }
nodeSelector: {}
tolerations: []
