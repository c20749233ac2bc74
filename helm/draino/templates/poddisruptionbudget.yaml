{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicaCount) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "draino.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "draino.selectorLabels" . | nindent 6 }}
{{- end }}
