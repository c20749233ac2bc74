# Batch jobs: keep new pods off a doubtful node, and let the running ones finish.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: batch
data:
  config.yaml: |
    nodeSelector: pool=batch
    conditions:
      - FrequentKubeletRestart
      - FrequentContainerdRestart
      - NTPProblem,15m
    skipDrain: true
    uncordonAfter: 20m
