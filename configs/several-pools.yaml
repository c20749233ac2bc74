# Several pools in one ConfigMap. An anchor (&) and a merge key (<<) share what they have in common.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: shop
data:
  config.yaml: |
    configs:
      - &frontend
        name: frontend
        nodeSelector: pool=frontend
        conditions:
          - KernelDeadlock
          - Ready=Unknown,10m
        drainBuffer: 5m
      - <<: *frontend
        name: queues
        nodeSelector: pool in (queue-a, queue-b)
        evictStatefulSetPods: true
        maxGracePeriod: 15m
      - name: spot
        nodeLabelExpr: metadata.labels['pool'] startsWith 'spot-'
        heartbeatTimeout: 2m
        maxGracePeriod: 30s
        drainBuffer: 0s
        maxConcurrentDrains: 3
