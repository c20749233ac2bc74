# Stateless services: drain a node that has a lasting fault, two at a time.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: web
data:
  config.yaml: |
    nodeSelector: pool=web
    conditions:
      - KernelDeadlock
      - ReadonlyFilesystem
      - Ready=False,10m
      - Ready=Unknown,10m
    evictEmptyDirPods: true  # Only caches live there.
    maxGracePeriod: 2m
    drainBuffer: 2m
    maxConcurrentDrains: 2
    maxCordoned: 25%
