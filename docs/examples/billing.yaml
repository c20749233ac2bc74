apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: billing}
data:
  config.yaml: |
    nodeSelector: pool=billing
    conditions: [KernelDeadlock]
