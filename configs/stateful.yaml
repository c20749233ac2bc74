# Databases: one node at a time, at night, with time to shut down cleanly. Primaries stay until they are failed over.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: databases
data:
  config.yaml: |
    nodeSelector: pool=databases
    conditions:
      - ReadonlyFilesystem,5m
      - DiskBadBlock,5m
    evictStatefulSetPods: true
    protectedPods:
      - selector: role=primary
    protectedPodAnnotations:
      - example.com/backup-running=true
    maxGracePeriod: 30m
    drainBuffer: 1h
    maxCordoned: 1
    windows:
      - {days: [Mon-Thu], start: "22:00", end: "05:00", timeZone: Europe/Berlin}
    uncordonAfter: 30m
