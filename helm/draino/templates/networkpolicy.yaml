{{- if .Values.networkPolicy.enabled }}
{{- $limitsEgress := kindIs "bool" .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "draino.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "draino.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $limitsEgress }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` would admit everyone. The kubelet needs no rule: a pod's node always gets in. */}}
  {{- with .Values.networkPolicy.metricsFrom }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports:
        - {port: http, protocol: TCP}
  {{- end }}
  {{- if and $limitsEgress .Values.networkPolicy.egress }}
  egress: {{- toYaml .Values.networkPolicy.egress | nindent 4 }}
  {{- end }}
{{- end }}
