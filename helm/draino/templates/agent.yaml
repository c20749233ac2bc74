{{- if include "draino.agent.enabled" . }}
{{- $agent := .Values.agent }}
{{- $name := include "draino.agent.name" . }}
{{- $security := $agent.securityContext | default dict }}
{{- $hasAppArmorField := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- if not $hasAppArmorField }}
{{- if eq (dig "appArmorProfile" "type" "" $security) "Unconfined" }}
{{- $_ := set $annotations "container.apparmor.security.beta.kubernetes.io/agent" "unconfined" }}
{{- end }}
{{- $security = omit $security "appArmorProfile" }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "draino.agent.selectorLabels" . | nindent 6 }}
  updateStrategy:
    # With the default of one, a single node that is down would stop an upgrade.
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata:
      labels: {{- merge (include "draino.agent.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      hostPID: true
      enableServiceLinks: false
      containers:
        - name: agent
          {{- include "draino.image" . | nindent 10 }}
          command: [/usr/bin/draino-agent]
          args:
            - --node=$(NODE_NAME)
            {{- if $agent.rebootCommand }}
            - {{ printf "--reboot-command=%s" $agent.rebootCommand | quote }}
            {{- else }}
            - --reboot-signal={{ $agent.rebootSignal }}
            {{- end }}
            - --state-file=/state/begun
            {{- with $agent.timeout }}
            - --action-timeout={{ . }}
            {{- end }}
            {{- with $agent.sentinelFile }}
            - {{ printf "--sentinel-file=/sentinel/%s" (base .) | quote }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          volumeMounts:
            - {name: state, mountPath: /state}
          {{- if $agent.sentinelFile }}
            - {name: sentinel, mountPath: /sentinel, readOnly: true}
          {{- end }}
          resources: {{- toYaml ($agent.resources | default dict) | nindent 12 }}
          securityContext: {{- toYaml $security | nindent 12 }}
      volumes:
        # It outlasts the pod, but not the boot.
        - name: state
          hostPath: {path: /run/draino-agent, type: DirectoryOrCreate}
      {{- with $agent.sentinelFile }}
        - name: sentinel
          hostPath: {path: {{ dir . | quote }}, type: Directory}
      {{- end }}
      {{- with $agent.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- if and .Values.rbac.create (ne .Release.Namespace "kube-system") }}
---
# As for the service: some clusters admit a critical pod only if a quota names its class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draino.agent.labels" . | nindent 4 }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-node-critical]}
{{- end }}
{{- end }}
