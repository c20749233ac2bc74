{{- /* The service rereads the file, so the pods need no checksum, against which a password could be guessed. */}}
{{- $alertmanager := include "draino.alertmanager" . | fromJson }}
{{- if $alertmanager.makesSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $alertmanager.secretName }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
data:
  {{ $alertmanager.secretKey }}: {{ $alertmanager.url | b64enc | quote }}
{{- end }}
