# A team that owns pods, not nodes. This needs no grant, and holds whoever's policy drains the node.
# surge, surgeOnCordon and handshake need the chart's value allowPodPatch.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: orders
data:
  config.yaml: |
    workloads:
      # A single replica: start its replacement first, also when kubectl drain or a node upgrade cordons the node.
      - selector: app=api
        surge: true
        surgeOnCordon: true
      # A StatefulSet that may move once it has handed over. handshake/database.yaml shows how a pod answers.
      - selector: app=postgres
        evict: true
        handshake: 5m
        maxGracePeriod: 10m
      # Never moved by draino.
      - selector: app=migration
        evict: false
      # Planned work waits for the weekend. A fault does not.
      - nameRegex: ^nightly-
        windows: [{days: [Sat, Sun]}]
