# Reboots each node of a pool once, two at a time, on weekend nights. Give the roll a new name to do it again.
# The namespace needs the grant draino/allowed-actions=reboot, and the chart agent.enabled.
# For no outage, the chart needs allowPodPatch. `drainoctl audit -f` on this file says what else your pods need, such as
# evictEmptyDirPods.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
data:
  config.yaml: |
    nodeSelector: pool=web
    roll: kernel-2026-12
    afterDrain: [reboot]
    maxConcurrentDrains: 2
    drainBuffer: 1m
    excludeFromLoadBalancers: true
    windows:
      - {days: [Fri, Sat], start: "22:00", end: "06:00", timeZone: Europe/Berlin}
