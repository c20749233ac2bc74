apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: search}
data:
  config.yaml: |
    nodeSelector: pool=search
    roll: kernel-2027-01
    afterDrain: [reboot]
    drainBuffer: 0s
    # On a real cluster, add these two:
    # windows: [{days: [Sat, Sun], timeZone: Europe/Berlin}]
    # holdOnAlerts: [severity="critical"]
