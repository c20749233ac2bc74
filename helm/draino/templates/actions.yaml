{{/* For each namespace that holds a template: the right to read that, and to make its kind of remediation there. */}}
{{- if .Values.rbac.create }}
{{- $byNamespace := dict }}
{{- range .Values.actions }}
{{- with .create }}
{{- /* The service refuses those of Cluster API. */}}
{{- if not (contains ".cluster.x-k8s.io/" .apiVersion) }}
{{- $_ := set $byNamespace .namespace (append (get $byNamespace .namespace | default list) . | uniq) }}
{{- end }}
{{- end }}
{{- end }}
{{- $name := printf "%s-remediations" (include "draino.fullname" .) }}
{{- range $namespace, $templates := $byNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "draino.labels" $ | nindent 4 }}
rules:
  {{- range $templates }}
  {{- $group := splitList "/" .apiVersion | first }}
  - apiGroups: [{{ quote $group }}]
    resources: [{{ include "draino.plural" .kind }}]
    resourceNames: [{{ quote .name }}]
    verbs: [get]
  - apiGroups: [{{ quote $group }}]
    resources: [{{ include "draino.plural" (trimSuffix "Template" .kind) }}]
    verbs: [list, watch, create, patch, delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "draino.labels" $ | nindent 4 }}
{{- include "draino.binding" (dict "root" $ "kind" "Role" "name" $name) }}
{{- end }}
{{- end }}
