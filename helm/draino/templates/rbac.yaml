{{- define "draino.binding" }}
subjects:
  - kind: ServiceAccount
    name: {{ include "draino.serviceAccountName" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $name := include "draino.fullname" . }}
{{- $heartbeats := printf "%s-heartbeats" $name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "draino.serviceAccountName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "draino.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
  {{- if include "draino.deletesNodes" . }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [delete]
  {{- end }}
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods, namespaces, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers, csinodes, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates, deviceclasses, resourceslices, devicetaintrules]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
  {{- if .Values.allowPodPatch }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  {{- with .Values.configName }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote . }}]
    verbs: [list, watch, patch]
  {{- end }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # Its own Leases, and another installation's, to see whether that one still lives.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
  {{- if include "draino.maintenanceLeases.read" . }}
  # For the whole cluster, so that actions wait for medik8s even if its namespace comes after this install.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "draino.labels" . | nindent 4 }}
{{- include "draino.binding" (dict "root" . "kind" "ClusterRole" "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
rules:
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "draino.leaseName" . | quote }}]
    verbs: [update]
  # The copy from which rolls go on if that Lease is lost.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ printf "%s-rolls" (include "draino.leaseName" .) | quote }}]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
{{- include "draino.binding" (dict "root" . "kind" "Role" "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $heartbeats }}
  namespace: kube-node-lease
  labels: {{- include "draino.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $heartbeats }}
  namespace: kube-node-lease
  labels: {{- include "draino.labels" . | nindent 4 }}
{{- include "draino.binding" (dict "root" . "kind" "Role" "name" $heartbeats) }}
{{- end }}
