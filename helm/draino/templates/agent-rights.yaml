{{- if include "draino.agent.enabled" . }}
{{- $name := include "draino.agent.name" . }}
{{- if .Values.rbac.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
{{- end }}

{{- /* RBAC can name neither a pod's own node nor one condition, and this token lies on every machine. */}}
{{- if .Values.fence.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "before Kubernetes 1.30 nothing keeps an agent from changing other nodes: to accept that, set fence.enabled=false" }}
{{- end }}
{{- $keys := dict "metadata" list }}
{{- range $map, $names := get (.Values.fence.alsoAllow | default dict) "nodes" | default dict }}
{{- $_ := set $keys (printf "metadata.%s" $map) $names }}
{{- end }}
{{- $items := dict "status.conditions" (dict "namedBy" "type" "names" (list "RebootRequired")) }}
{{- $policy := printf "%s.%s.agent" (include "draino.fullname" .) .Release.Namespace }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $policy }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [nodes, nodes/status]
  matchConditions:
    - name: by-the-agent
      expression: request.userInfo.username == {{ printf "system:serviceaccount:%s:%s" .Release.Namespace $name | toJson }}
  {{- include "draino.fence.rules" (dict "keys" $keys "items" $items) | trim | nindent 2 }}
    - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [request.name]
      reason: Forbidden
      message: draino may change only the node that the agent's pod runs on
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $policy }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
spec:
  policyName: {{ $policy }}
  validationActions: [Deny]
{{- end }}
{{- end }}
