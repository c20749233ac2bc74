{{/* The actions as JSON: those of the values, and the agent's. */}}
{{- define "draino.actions" }}
{{- $actions := .Values.actions | default list }}
{{- if include "draino.agent.enabled" . }}
{{- range $actions }}
{{- if eq (toString .name) "reboot" }}{{ fail "agent.enabled defines the action reboot: remove or rename yours in actions" }}{{ end }}
{{- end }}
{{- $mark := dict "draino-agent/reboot" "true" }}
{{- $actions = append $actions (dict "name" "reboot" "annotate" $mark "until" "rebooted" "timeout" .Values.agent.timeout) }}
{{- end }}
{{- toJson $actions }}
{{- end }}

{{/* Not empty if an action deletes nodes. */}}
{{- define "draino.deletesNodes" }}
{{- range .Values.actions }}{{ if .deleteNode }}true{{ end }}{{ end }}
{{- end }}

{{/* The resource of a kind, as the service guesses it. */}}
{{- define "draino.plural" }}
{{- $name := lower . }}
{{- if hasSuffix "y" $name }}{{ trimSuffix "y" $name }}ies
{{- else }}{{ $name }}{{ hasSuffix "s" $name | ternary "es" "s" }}
{{- end }}
{{- end }}

{{/* Adds the actions' marks to the nodes' entry of files/fence.yaml, given as (list ROOT ENTRY). */}}
{{- define "draino.fence.addActions" }}
{{- $entry := last . }}
{{- range $action := include "draino.actions" (first .) | fromJsonArray }}
{{- $listing := list }}
{{- range $field, $path := dict "annotate" "metadata.annotations" "label" "metadata.labels" }}
{{- $marks := get $entry.marks $path | default dict }}
{{- range $key, $value := get $action $field | default dict }}
{{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
{{- $_ := set $marks $key (append (get $marks $key | default list) $text | uniq) }}
{{- $listing = append $listing (printf "%s:%s" $field $key) }}
{{- end }}
{{- $_ := set $entry.marks $path $marks }}
{{- end }}
{{- if $listing }}
{{- $annotations := get $entry.marks "metadata.annotations" }}
{{- $_ := set $annotations "draino/marks" (append (get $annotations "draino/marks") (join "," $listing) | uniq) }}
{{- end }}
{{- end }}
{{- $_ := set $entry "deletes" (include "draino.deletesNodes" (first .)) }}
{{- end }}
