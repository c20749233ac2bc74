apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: databases}
data:
  config.yaml: |
    workloads:
      - selector: app=postgres
        evict: true
        handshake: 10m
        maxGracePeriod: 5m
