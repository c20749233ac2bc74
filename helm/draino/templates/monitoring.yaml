{{/* The metadata of an optional object, given as (list ROOT ITS_VALUES [NAME_SUFFIX]). */}}
{{- define "draino.optionalMetadata" }}
{{- $root := index . 0 }}
metadata:
  name: {{ include "draino.fullname" $root }}{{ slice . 2 | join "" }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{- merge (include "draino.labels" $root | fromYaml) ((index . 1).labels | default dict) | toYaml | nindent 4 }}
{{- end }}

{{- $metrics := .Values.metrics }}
{{- if or $metrics.service.enabled $metrics.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
{{- include "draino.optionalMetadata" (list . $metrics.service) }}
  {{- with $metrics.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  # Headless, and with the replicas that are not ready: each one is scraped, above all when it is in trouble.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "draino.selectorLabels" . | nindent 4 }}
  ports:
    - {name: http, port: 10002, targetPort: http}
{{- end }}

{{- if $metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{- include "draino.optionalMetadata" (list . $metrics.serviceMonitor) }}
spec:
  selector:
    matchLabels: {{- include "draino.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ $metrics.serviceMonitor.interval }}
      honorLabels: true  # So that `namespace` stays the pod's owner's.
{{- end }}

{{- if $metrics.alerts.enabled }}
{{- $job := $metrics.alerts.job | default (include "draino.fullname" .) }}
{{- $groups := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- range $groups }}
{{- range .rules }}
{{- $_ := set . "expr" (replace "job=\"draino\"" (printf "job=%q" $job) .expr) }}
{{- $_ := set .labels "namespace" (replace "kube-system" $.Release.Namespace .labels.namespace) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{- include "draino.optionalMetadata" (list . $metrics.alerts) }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}

{{- if $metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{- include "draino.optionalMetadata" (list . $metrics.dashboard "-dashboard") }}
data:
  draino.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
