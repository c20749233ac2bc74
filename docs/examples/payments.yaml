apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: payments}
data:
  config.yaml: |
    nodeSelector: pool=payments
    conditions: [KernelDeadlock]
