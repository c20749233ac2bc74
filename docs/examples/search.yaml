apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: search}
data:
  nodeSelector: pool=search
  roll: kernel-2027-01
  afterDrain: reboot
  drainBuffer: 0s
  soak: 10m
  dryRun: "true"
