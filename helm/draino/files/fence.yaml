# All that the service's account may change. templates/fence.yaml makes an admission policy of each entry, which refuses
# a change to any other field, even one that Kubernetes adds later. To allow more, add its name here.
#
#   keys:     for a map or an object, the keys that may be set, changed and removed
#   removals: the keys that may only be removed
#   marks:    the keys that may be removed, or set to one of these values. Those of `actions` are added
#   listed:   the annotation that lists more keys which may be removed, and the prefix that it gives them. So a mark comes
#             off although its action is no longer defined. No key of Kubernetes' or draino's own counts
#   shared:   the annotations that others set too, and the one that lists which of them the service has set. It may set
#             one that is absent, to "true", and may remove only one that is listed
#   items:    for a list, the items that may be added, changed and removed: the field that names them, and what else
#             they must have
#   onlyWith: the value without which the role has no right to fence
nodes:
  resources: [nodes, nodes/status]
  keys:
    metadata.labels: [draino/state]
    # The last two for tenants, which may not patch nodes themselves.
    metadata.annotations:
      [draino/record, draino.planet.com/conditions, draino/history, draino/done, draino/turns, draino/tainted-by,
       draino/request, draino/release]
    spec: [unschedulable]
  marks:
    metadata.labels: {node.kubernetes.io/exclude-from-external-load-balancers: ["true"]}
    metadata.annotations:
      draino/marks: []
      draino/autoscaler-marks:
        - cluster-autoscaler.kubernetes.io/scale-down-disabled
        - karpenter.sh/do-not-disrupt
        - cluster-autoscaler.kubernetes.io/scale-down-disabled,karpenter.sh/do-not-disrupt
  shared:
    listedIn: draino/autoscaler-marks
    keys: [cluster-autoscaler.kubernetes.io/scale-down-disabled, karpenter.sh/do-not-disrupt]
  listed:
    metadata.labels: {in: draino/marks, as: "label:"}
    metadata.annotations: {in: draino/marks, as: "annotate:"}
  removals:
    metadata.annotations: [draino/drain-retry]
  items:
    status.conditions: {namedBy: type, names: [DrainScheduled, DrainInProgress, Drained]}
    spec.taints: {namedBy: key, names: [draino/outdated], having: {effect: PreferNoSchedule}}

configMaps:
  resources: [configmaps]
  keys:
    metadata.annotations: [draino/status, draino/last-accepted, draino/answer, draino/roll-control]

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
