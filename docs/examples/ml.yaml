apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: ml}
data:
  nodeSelector: pool=gpu
  roll: driver-580
  afterDrain: reboot
  drainBuffer: 0s
  maxConcurrentDrains: "3"
