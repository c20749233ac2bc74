{{- /* GKE, among others, admits a critical pod outside kube-system only if a quota of its namespace names the class. */}}
{{- $class := include "draino.priorityClassName" . }}
{{- if and (eq (toString .Values.priorityClassName) "auto") $class (ne .Release.Namespace "kube-system") }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ include "draino.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
spec:
  # No real limit, since it counts the namespace's other critical pods too.
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ $class }}]}
{{- end }}
