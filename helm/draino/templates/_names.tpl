{{- define "draino.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "draino.fullname" -}}
{{- $name := include "draino.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $full | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "draino.serviceAccountName" -}}
{{ .Values.rbac.serviceAccountName | default (include "draino.fullname" .) }}
{{- end }}

{{- define "draino.leaseName" -}}
{{ .Values.leaderElection.tokenName | default (include "draino.fullname" .) }}
{{- end }}

{{/* Outside kube-system the class may need a quota, which an installer who brings the roles may have no right to make. */}}
{{- define "draino.priorityClassName" -}}
{{- if ne (toString .Values.priorityClassName) "auto" }}
{{- .Values.priorityClassName | default "" }}
{{- else if or .Values.rbac.create (eq .Release.Namespace "kube-system") }}
{{- "system-cluster-critical" }}
{{- end }}
{{- end }}

{{- define "draino.selectorLabels" -}}
app.kubernetes.io/name: {{ include "draino.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "draino.labels" -}}
{{ include "draino.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "draino.image" -}}
image: {{ printf "%s:%s" (.Values.image.repository | default "draino") (.Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"") | quote }}
imagePullPolicy: {{ empty .Values.image.repository | ternary "Never" .Values.image.pullPolicy }}
{{- end }}

{{/* The value is absent after `helm upgrade --reuse-values` from a chart that had no agent. */}}
{{- define "draino.agent.enabled" }}
{{- if (.Values.agent | default dict).enabled }}true{{ end }}
{{- end }}

{{- define "draino.agent.name" -}}
{{ include "draino.fullname" . | trunc 57 | trimSuffix "-" }}-agent
{{- end }}

{{/* The name differs, so that the service's Deployment, budget and network policy select no agent. */}}
{{- define "draino.agent.selectorLabels" -}}
app.kubernetes.io/name: {{ printf "%s-agent" (include "draino.name" . | trunc 57) | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "draino.agent.labels" -}}
{{ merge (include "draino.agent.selectorLabels" . | fromYaml) (include "draino.labels" . | fromYaml) | toYaml }}
{{- end }}
