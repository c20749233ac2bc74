{{- /* planetlabs/draino's values have a container's settings in the pod's securityContext. */}}
{{- $podSecurity := deepCopy (.Values.securityContext | default dict) }}
{{- $containerSecurity := deepCopy (.Values.containerSecurityContext | default dict) }}
{{- range $key := list "allowPrivilegeEscalation" "capabilities" "privileged" "readOnlyRootFilesystem" }}
{{- if hasKey $podSecurity $key }}
{{- $_ := set $containerSecurity $key (get $podSecurity $key) }}
{{- $_ := unset $podSecurity $key }}
{{- end }}
{{- end }}
{{- $webhook := .Values.webhook }}
{{- $alertmanager := include "draino.alertmanager" . | fromJson }}
{{- $ca := .Values.caBundle }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "draino.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "draino.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "draino.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "draino.serviceAccountName" . }}
      {{- with include "draino.priorityClassName" . }}
      priorityClassName: {{ quote . }}
      {{- end }}
      enableServiceLinks: false  # A Service named draino would set DRAINO_* variables, which are read as flags.
      containers:
        - name: draino
          {{- include "draino.image" . | nindent 10 }}
          args: {{- include "draino.args" . | trim | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            {{- if $ca.configMapName }}
            - {name: SSL_CERT_FILE, value: /etc/draino/ca/ca.crt}
            {{- end }}
          {{- if or $webhook.secretName $alertmanager.secretName $ca.configMapName }}
          volumeMounts:
            {{- if $alertmanager.secretName }}
            - {name: alertmanager, mountPath: /etc/draino/alertmanager, readOnly: true}
            {{- end }}
            {{- if $webhook.secretName }}
            - {name: webhook, mountPath: /etc/draino/webhook, readOnly: true}
            {{- end }}
            {{- if $ca.configMapName }}
            - {name: ca, mountPath: /etc/draino/ca, readOnly: true}
            {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: 10002}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with $containerSecurity }}
          securityContext: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- if or $webhook.secretName $alertmanager.secretName $ca.configMapName }}
      volumes:
        {{- with $alertmanager.secretName }}
        - name: alertmanager
          secret:
            secretName: {{ quote . }}
            items: [{key: {{ $alertmanager.secretKey | quote }}, path: url}]
        {{- end }}
        {{- with $webhook.secretName }}
        - name: webhook
          secret:
            secretName: {{ quote . }}
            items: [{key: {{ $webhook.secretKey | quote }}, path: url}]
        {{- end }}
        {{- with $ca.configMapName }}
        - name: ca
          configMap:
            name: {{ quote . }}
            items: [{key: {{ $ca.key | quote }}, path: ca.crt}]
        {{- end }}
      {{- end }}
      {{- with $podSecurity }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key := list "affinity" "imagePullSecrets" "nodeSelector" "tolerations" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "draino.selectorLabels" $ | nindent 14 }}
        {{- end }}
      {{- end }}
