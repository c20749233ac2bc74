apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: payments}
data:
  config.yaml: |
    nodeSelector: pool=payments
    roll: kernel-2027-01
    afterDrain: [reboot]
    drainBuffer: 0s
