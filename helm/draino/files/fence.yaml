# All that the service's account may change. templates/fence.yaml makes an admission policy of each entry, which refuses
# a change to any other field, even one that Kubernetes adds later. To allow more, add its name here.
#
#   keys:     for a map or an object, the keys that may be set, changed and removed
#   removals: the keys that may only be removed
#   items:    for a list, the items that may be added, changed and removed, and the field that names them
#   onlyWith: the value without which the role has no right to fence
nodes:
  resources: [nodes, nodes/status]
  keys:
    metadata.labels: [draino/state]
    metadata.annotations: [draino/record, draino.planet.com/conditions]
    spec: [unschedulable]
  removals:
    metadata.annotations: [draino/drain-retry]
  items:
    status.conditions: {namedBy: type, names: [DrainScheduled, DrainInProgress, Drained]}

configMaps:
  resources: [configmaps]
  keys:
    metadata.annotations: [draino/status, draino/last-accepted, draino/answer]

# An eviction is a request for pods/eviction, which this does not match.
pods:
  onlyWith: allowPodPatch
  resources: [pods]
  keys:
    metadata.labels: [pod-template-hash]
    metadata.annotations: [draino/detached, draino/eviction-requested, draino/eviction-deadline]
  removals:
    metadata.annotations: [draino/eviction-ready]
  items:
    metadata.ownerReferences: {namedBy: kind, names: [ReplicaSet, Deployment]}
