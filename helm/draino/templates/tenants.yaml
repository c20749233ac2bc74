{{- range $namespace, $policy := .Values.tenants }}
{{- if $policy }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ required "tenants needs a configName" $.Values.configName | quote }}
  namespace: {{ quote $namespace }}
  labels: {{- include "draino.labels" $ | nindent 4 }}
data: {{- dict "config.yaml" (kindIs "string" $policy | ternary $policy (toYaml $policy)) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
