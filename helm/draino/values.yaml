# With these values draino touches no node: there is no platform policy, and no tenant has a default grant.

# Report what would happen, and change no node. Binds every tenant.
dryRun: false

# The platform policy needs no grant. It exists once it has a trigger: a condition, a taint or a roll, say.
# With no selector it acts on every node.
conditions: []
#  - KernelDeadlock
#  - Ready=Unknown,10m
platformPolicy: {}
#  nodeSelector: pool=payments
#  nodeLabels: [pool=payments]
#  nodeLabelExpr: metadata.labels['pool'] == 'payments'
#  taints: [example.com/retiring=true:NoSchedule]
#  heartbeatTimeout: 2m
#  roll: kernel-2026-12
#  maxNodeAge: 30d
#  outdated: {kernelVersion: '<6.12'}
#  notices: true
#  planned: true
#  after: [staging]
#  finishBy: 2027-01-15T00:00:00Z
#  recyclePods: [{selector: app=worker, maxAge: 7d}]

# Settings of the platform policy, and defaults for the keys that a tenant leaves unset.
# skipDrain and protectedPodAnnotations bind every tenant.
defaults: {}
#  protectedPodAnnotations: [example.com/keep=true]
#  protectedPods: [{selector: app=db}]
#  maxGracePeriod: 8m
#  evictDaemonSetPods: false
#  evictStatefulSetPods: false
#  evictEmptyDirPods: false
#  evictUnreplicatedPods: false
#  scratchVolumes: [istio-*]
#  skipDrain: false
#  drainBuffer: 10m
#  maxConcurrentDrains: 1
#  maxCordoned: 50%
#  windows: [{days: [Mon-Fri], start: '22:00', end: '06:00', timeZone: Europe/Berlin}]
#  holdOnAlerts: [severity="critical"]
#  uncordonAfter: 5m
#  forceDeleteAfter: never
#  capacityCheck: prefer
#  afterDrain: [reboot]
#  settleTimeout: 15m
#  maxFailed: 0
#  canary: 1
#  waveLabel: topology.kubernetes.io/zone
#  soak: 0s
#  waitForJobs: 0s
#  quarantine: off
#  excludeFromLoadBalancers: false
#  loadBalancerDelay: 0s

# What may be done to a drained node. The role and the fence allow exactly what is listed here. A tenant may name the
# actions that its Namespace lists in draino/allowed-actions.
actions: []
#  - {name: reboot, annotate: {example.com/reboot: "true"}, until: rebooted, timeout: 20m}
#  - name: fence
#    create: {apiVersion: self-node-remediation.medik8s.io/v1alpha1, kind: SelfNodeRemediationTemplate,
#             namespace: medik8s, name: default}
#  - {name: replace, deleteNode: true}

# A DaemonSet that reboots drained nodes, and the action `reboot` for it.
agent:
  enabled: false
  # While this file exists on a node, its condition RebootRequired is True. Empty leaves that to others.
  sentinelFile: /var/run/reboot-required
  # Sent to systemd, which then reboots in good order.
  rebootSignal: SIGRTMIN+5
  # In place of the signal. Your image must hold the command.
  rebootCommand: ""
  # How long a node may take to come back.
  timeout: 20m
  nodeSelector: {kubernetes.io/os: linux}
  resources:
    requests: {cpu: 5m, memory: 20Mi}
    limits: {memory: 64Mi}
  securityContext:
    # Only root can signal systemd: a container of another user gets no capability.
    runAsUser: 0
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL], add: [KILL]}
    seccompProfile: {type: RuntimeDefault}
    # The runtimes' own profiles let no signal out of the container.
    appArmorProfile: {type: Unconfined}

# The Leases with which medik8s' operators keep each other off a node. Actions wait for them, and planned ones take them.
maintenanceLeases:
  # With auto, the role may take them if the namespace exists as you install or upgrade. `helm template` cannot see that:
  # there, set true. With false, actions do not wait for them either.
  enabled: auto
  namespace: medik8s-leases

# The name of each tenant's ConfigMap. draino can read no other. Empty turns tenants off.
configName: draino-config

# The grant of a namespace that has no draino/allowed-nodes annotation: a selector in which {namespace} is replaced,
# such as "tenant={namespace}", or "*". Empty grants nothing.
defaultAllowedNodes: ""
# A bound on every grant, in the same form. Set it if tenants can create or patch Namespaces.
maxAllowedNodes: ""

# Policies for the chart to write as ConfigMaps, by namespace, each as text or as a map. The namespaces must exist,
# and need a grant like any other.
tenants: {}
#  payments: |
#    nodeSelector: pool=payments
#    conditions: [KernelDeadlock]

# Limits that hold across all policies.
clusterLimits: {}
#  maxCordoned: 33%
#  maxConcurrentDrains: 10
#  evictionRate: 100
#  unhealthyZoneThreshold: 55%
#  breakerCooldown: 5m
#  nodeStartupGracePeriod: 5m
#  gracePeriodLimit: 2h
#  evictionHeadroom: 30s

# Lets a policy's forceDeleteAfter take effect. Two copies of a stateful pod may then run at once.
allowForceDelete: false

# Lets tenants' surge and handshake take effect. The role may then patch pods, and read Deployments, Services
# and ResourceQuotas.
allowPodPatch: false
# How long a surge waits for the replacement, before the node is blocked.
# surgeTimeout: 10m
# The longest handshake that a tenant may ask for.
# handshakeLimit: 1h
# The longest time to finish that a tenant may ask for.
# finishLimit: 24h
# Once a drain has waited this long, tenants' protections no longer keep a pod.
# protectionLimit: never
# How long an emptied node waits for its volumes to detach, before it is called drained.
# volumeDetachTimeout: 2m

# The Alertmanager that holdOnAlerts asks, such as http://alertmanager-operated.monitoring:9093.
# If the address holds a password, the chart keeps it in a Secret.
alertmanagerUrl: ""
# How long after its start Alertmanager is not believed that no alert fires.
# alertmanagerWarmUp: 2m
# In place of alertmanagerUrl, a Secret of your own that holds the address, in the release's namespace.
alertmanager:
  secretName: ""
  secretKey: url

# One POST for each change of a node's state. The address comes from a Secret in the release's namespace.
webhook:
  secretName: ""
  secretKey: url

# A ConfigMap of the certificate authorities to trust for those two, in place of the image's.
caBundle:
  configMapName: ""
  key: ca.crt

leaderElection:
  # Names the Lease, and marks the nodes of this installation. Empty means the release's full name.
  tokenName: ""
  # leaseDuration: 15s
  # renewDeadline: 10s
  # retryPeriod: 2s

# More flags, as a list (["--debug"]) or a map ({debug: true, kube-api-qps: 100}).
extraArgs:

replicaCount: 2

# No image is published: build one, push it to your registry, and name it here.
image:
  # Empty pulls nothing: it takes an image named draino that you have loaded onto the nodes.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Enough for 5,000 nodes and 150,000 pods. For 100,000 nodes and 1,000,000 pods, request 1Gi and set the limit
# to 3Gi. docs/performance.md has the sizing rule.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

rbac:
  # If false, the chart creates neither the service account nor its roles.
  create: true
  # Empty means the release's full name.
  serviceAccountName: ""

# Admission policies under which the service account can change only what files/fence.yaml lists.
fence:
  # auto is true on Kubernetes 1.30 and later, if the chart creates the account.
  enabled: auto
  # Labels and annotations that a mutating webhook changes on every write, and so on draino's too.
  alsoAllow: {}
  #  nodes: {labels: [example.com/seen]}
  #  configMaps: {annotations: [example.com/last-writer]}
  #  pods: {annotations: [example.com/last-writer]}

# Rendered only with more than one replica.
podDisruptionBudget:
  enabled: true

metrics:
  service:
    enabled: false
    annotations: {}
  # This and `alerts` need the Prometheus Operator's CRDs, and the labels that your Prometheus selects.
  # It also turns the Service on.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    # The job label of draino's series. Empty means the release's full name, as the ServiceMonitor gives it.
    job: ""
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

networkPolicy:
  # auto limits only who may connect to draino. true also limits it to `egress`. Your network plugin must enforce it.
  enabled: auto
  # The peers that may read the metrics, which name tenants. Empty admits no pod, not even of the release's namespace.
  metricsFrom: []
  #  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # The API server's usual ports, and DNS.
  egress:
    - ports:
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}

nameOverride: ""
fullnameOverride: ""
podAnnotations: {}
podLabels: {}
# auto is system-cluster-critical, so that a full cluster still runs draino. Outside kube-system it comes with the quota
# that GKE asks for, or, if rbac.create is false, is no class. Empty is no class.
priorityClassName: auto
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes and zones, where that is possible.
topologySpreadConstraints: []

# No user is named: the image has its own, and OpenShift assigns another.
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
