apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: web}
data:
  nodeSelector: pool=web
  roll: kernel-2027-01
  afterDrain: reboot
  drainBuffer: 0s
  soak: 10m
