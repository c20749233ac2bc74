{{/* Empty if maintenance Leases are turned off. */}}
{{- define "draino.maintenanceLeases.namespace" }}
{{- $values := .Values.maintenanceLeases | default dict }}
{{- if ne (toString $values.enabled) "false" }}{{ $values.namespace | default "medik8s-leases" }}{{ end }}
{{- end }}

{{/* Not empty if the service waits for them. */}}
{{- define "draino.maintenanceLeases.read" }}
{{- if and (include "draino.actions" . | fromJsonArray) (include "draino.maintenanceLeases.namespace" .) }}true{{ end }}
{{- end }}

{{/* Not empty if it may take them too. A Role needs its namespace, which is medik8s' to make. */}}
{{- define "draino.maintenanceLeases.taken" }}
{{- if and (include "draino.maintenanceLeases.read" .) (or .Values.rbac.create (include "draino.fenced" .)) }}
{{- if eq (toString (.Values.maintenanceLeases | default dict).enabled) "true" }}true
{{- else if lookup "v1" "Namespace" "" (include "draino.maintenanceLeases.namespace" .) }}true
{{- end }}
{{- end }}
{{- end }}
