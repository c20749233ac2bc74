# With the pods' status, which the test adds, these set every field of src/kube/decode/object_fields.cpp.
apiVersion: v1
kind: Node
metadata:
  name: full
  labels: {pool: a, empty: ""}
  annotations: {draino/drain-retry: "true", draino/request: '{"reason":"größer"}'}
spec:
  unschedulable: true
  taints: [{key: k, value: v, effect: NoExecute, timeAdded: "2024-02-29T23:59:59Z"}]
status:
  capacity: {cpu: "8"}
  allocatable: {cpu: 7500m, memory: 31Gi, pods: "110", example.com/gpu: "2"}
  conditions:
    - {type: Ready, status: "True"}
    - {type: DrainScheduled, status: "True", reason: Draino, message: "<soon>", lastHeartbeatTime: "1969-12-31T23:59:58Z",
       lastTransitionTime: "9999-12-31T23:59:59Z"}
  nodeInfo: {bootID: boot, kernelVersion: 6.1.0, osImage: Debian, kubeletVersion: v1.29.0}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: full, namespace: kube-node-lease}
spec: {renewTime: "2026-01-02T03:04:05.000678Z"}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: full}
handler: full
overhead: {podFixed: {cpu: 30m}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: full}
value: -7
---
apiVersion: v1
kind: Pod
metadata:
  name: full
  namespace: default
  labels: {app: full, version: "1"}
  annotations: {keep: "true", note: "a longer value, ünïcode"}
  finalizers: [example.com/stay]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: owner, uid: owner-uid, controller: true}]
spec:
  nodeName: full
  hostNetwork: true
  hostUsers: true
  nodeSelector: {pool: a}
  priorityClassName: full
  runtimeClassName: full
  terminationGracePeriodSeconds: 45
  resources: {requests: {cpu: "3"}, limits: {cpu: "4"}}
  tolerations: [{key: k, operator: Equal, value: v, effect: NoExecute}, {operator: Exists}]
  initContainers:
    - &container
      name: sidecar
      image: i
      restartPolicy: Always
      ports: [{containerPort: 53, hostPort: 53, protocol: UDP, hostIP: 10.0.0.1}]
      resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {memory: 2Gi}}
  containers:
    - {<<: *container, name: app, restartPolicy: null, volumeMounts: [{name: disk, mountPath: /disk}]}
  resourceClaims: [{name: a, resourceClaimName: claim}, {name: b, resourceClaimTemplateName: template}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [&requirement {key: zone, operator: In, values: [a, b]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [other]}]
    podAffinity: &pods
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          labelSelector: &selector {matchLabels: {app: full}, matchExpressions: [*requirement]}
          namespaces: [a, b]
          namespaceSelector: *selector
        - {topologyKey: host, labelSelector: {}}
    podAntiAffinity: *pods
  topologySpreadConstraints:
    - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: *selector, minDomains: 3,
       nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor, matchLabelKeys: [version]}
  volumes:
    - {name: disk, emptyDir: {}}
    - {name: memory, emptyDir: {medium: Memory}}
    - {name: claim, persistentVolumeClaim: {claimName: data-full}}
    - name: ephemeral
      ephemeral:
        volumeClaimTemplate:
          metadata: {annotations: {volume.beta.kubernetes.io/storage-class: old}}
          spec:
            accessModes: [ReadWriteOnce, ReadOnlyMany]
            resources: {requests: {storage: 5Gi}}
            selector: *selector
            storageClassName: fast
            volumeMode: Block
    - {name: gce, gcePersistentDisk: {pdName: gce}}
    - {name: aws, awsElasticBlockStore: {volumeID: aws}}
    - {name: cinder, cinder: {volumeID: cinder}}
    - {name: file, azureFile: {secretName: s, shareName: share}}
    - {name: vsphere, vsphereVolume: {volumePath: path}}
    - {name: azure, azureDisk: {diskName: d, diskURI: "https://example.com/d"}}
    - {name: portworx, portworxVolume: {volumeID: portworx}}
    - {name: iscsi, iscsi: {targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:d", lun: 0}}
    - {name: rbd, rbd: {monitors: [m], image: i}}
---
apiVersion: v1
kind: Pod
metadata: {name: full-pending, namespace: default}
spec: {containers: [{name: app, image: i}], schedulerName: other, schedulingGates: [{name: example.com/wait}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: full, namespace: default}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  resources: {requests: {storage: 5Gi}}
  selector: {matchLabels: {app: full}, matchExpressions: [{key: zone, operator: In, values: [a]}]}
  storageClassName: ""
  volumeMode: Block
  volumeName: full
---
apiVersion: v1
kind: List
items:
  - &volume
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: full, labels: {zone: a}}
    spec:
      <<: &offer {capacity: {storage: 5Gi}, accessModes: [ReadWriteOnce]}
      csi: {driver: example.com, volumeHandle: h}
      claimRef: {namespace: default, name: full}
      storageClassName: fast
      volumeMode: Block
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
  - {<<: *volume, metadata: {name: full-gce}, spec: {<<: *offer, gcePersistentDisk: {pdName: gce}}}
  - {<<: *volume, metadata: {name: full-aws}, spec: {<<: *offer, awsElasticBlockStore: {volumeID: aws}}}
  - {<<: *volume, metadata: {name: full-cinder}, spec: {<<: *offer, cinder: {volumeID: cinder}}}
  - {<<: *volume, metadata: {name: full-file}, spec: {<<: *offer, azureFile: {secretName: s, shareName: share}}}
  - {<<: *volume, metadata: {name: full-vsphere}, spec: {<<: *offer, vsphereVolume: {volumePath: path}}}
  - {<<: *volume, metadata: {name: full-azure}, spec: {<<: *offer, azureDisk: {diskName: d, diskURI: "https://example.com/d"}}}
  - {<<: *volume, metadata: {name: full-portworx}, spec: {<<: *offer, portworxVolume: {volumeID: portworx}}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: full}
spec: {drivers: [{name: example.com, nodeID: id, allocatable: {count: 25}}]}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: full}
spec: {attacher: example.com, nodeName: full, source: {persistentVolumeName: full}}
---
apiVersion: v1
kind: List
items:
  - &replicas
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: full-abc, namespace: default, labels: {pod-template-hash: abc}}
    spec:
      <<: &pods
        selector: {matchLabels: {app: sized}}
        template:
          metadata: {labels: {app: sized}}
          spec: {containers: [{name: app, image: app}]}
      replicas: 3
  - {<<: *replicas, metadata: {name: full-old, namespace: default}, spec: {<<: *pods, replicas: 0}}
  - {<<: *replicas, kind: StatefulSet, metadata: {name: full, namespace: default}, spec: {<<: *pods, replicas: 2}}
  - {<<: *replicas, kind: DaemonSet, metadata: {name: full, namespace: default}, spec: *pods}
