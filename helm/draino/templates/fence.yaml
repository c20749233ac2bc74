{{- if include "draino.fenced" . }}
{{- $user := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "draino.serviceAccountName" .) }}
{{- $alsoAllowed := .Values.fence.alsoAllow }}
{{- range $kind, $allowed := .Files.Get "files/fence.yaml" | fromYaml }}
{{- if or (not $allowed.onlyWith) (get $.Values ($allowed.onlyWith | default "")) }}
{{- if eq $kind "nodes" }}{{ include "draino.fence.addActions" (list $ $allowed) }}{{ end }}
{{- range $path, $marks := $allowed.marks }}
{{- $_ := set $allowed.keys $path (concat (get $allowed.keys $path) (keys $marks | sortAlpha)) }}
{{- end }}
{{- with $allowed.shared }}
{{- /* A key that an action sets is that action's. */}}
{{- $own := .keys }}
{{- range $key, $_ := get $allowed.marks "metadata.annotations" }}{{ $own = without $own $key }}{{ end }}
{{- $_ := set . "keys" $own }}
{{- $_ := set $allowed.keys "metadata.annotations" (concat (get $allowed.keys "metadata.annotations") $own) }}
{{- end }}
{{- range $map, $keys := get $alsoAllowed $kind | default dict }}
{{- $path := printf "metadata.%s" $map }}
{{- $_ := set $allowed.keys $path (concat (get $allowed.keys $path | default list) $keys) }}
{{- end }}
{{- $name := printf "%s.%s.%s" (include "draino.fullname" $) $.Release.Namespace (lower $kind) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "draino.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: {{ toJson $allowed.resources }}
  matchConditions:
    - name: by-draino
      expression: request.userInfo.username == {{ toJson $user }}
  {{- include "draino.fence.rules" $allowed | trim | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "draino.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
{{- end }}
