apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: ml}
data:
  config.yaml: |
    nodeSelector: pool=gpu
    conditions: [GPUFault]
    maxGracePeriod: 20m
    drainBuffer: 0s
    afterDrain: [reboot]
    quarantine: {after: 2, within: 7d}
