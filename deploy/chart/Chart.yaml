apiVersion: v2
name: forewarm
description: Raises the floor of vLLM's autoscalers one cold start before the peak
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
