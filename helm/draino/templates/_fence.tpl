{{/* Not empty if the fence is installed. */}}
{{- define "draino.fenced" }}
{{- $enabled := .Values.fence.enabled }}
{{- if kindIs "bool" $enabled }}
{{- $enabled | ternary "true" "" }}
{{- else if and .Values.rbac.create (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- /* By version, because `helm template` knows no cluster's kinds. An admin's own account may have other users. */}}
{{- "true" }}
{{- end }}
{{- end }}

{{/* CEL for a field of an object, given as (list OBJECT PATH VALUE_IF_ABSENT). The empty path is the object itself. */}}
{{- define "draino.fence.field" }}
{{- $path := index . 1 }}
{{- printf "dyn(%s)" (first .) }}
{{- if $path }}.?{{ replace "." ".?" $path }}.orValue({{ last . }}){{ end }}
{{- end }}

{{/*
The variables and validations for one entry of files/fence.yaml. Each map on the way to an allowed name is compared key
by key, and whatever else it holds is compared whole, which costs little however large a tenant has made it.
*/}}
{{- define "draino.fence.rules" }}
{{- /* Past this, walking a map would take the API server seconds, and then exceed CEL's cost limit. */}}
{{- $mostKeys := 2000 }}
{{- $removals := .removals | default dict }}
{{- $listed := .listed | default dict }}
{{- $items := .items | default dict }}
{{- /* The server changes these itself. */}}
{{- $open := dict "metadata" (list "generation" "managedFields" "resourceVersion") }}
{{- range $path := concat (keys .keys) (keys $removals) (keys $items) | sortAlpha }}
{{- $parent := "" }}
{{- range splitList "." $path }}
{{- $_ := set $open $parent (append (get $open $parent | default list) . | uniq) }}
{{- $parent = printf "%s.%s" $parent . | trimPrefix "." }}
{{- end }}
{{- if not (hasKey $items $path) }}
{{- $_ := set $open $path (concat (get $open $path | default list) (get $.keys $path | default list)) }}
{{- end }}
{{- end }}
variables:
  {{- range $path, $keys := $open }}
  {{- $id := printf "at_%s" (replace "." "_" $path) }}
  {{- $new := printf "variables.new_%s" $id }}
  {{- $old := printf "variables.old_%s" $id }}
  - name: new_{{ $id }}
    expression: {{ include "draino.fence.field" (list "object" $path "{}") | quote }}
  - name: old_{{ $id }}
    expression: {{ include "draino.fence.field" (list "oldObject" $path "{}") | quote }}
  - name: large_{{ $id }}
    expression: size({{ $new }}) > {{ $mostKeys }} || size({{ $old }}) > {{ $mostKeys }}
  {{- with get $listed $path }}
  - name: listed_{{ $id }}
    expression: >-
      string({{ include "draino.fence.field" (list "oldObject" "metadata.annotations" "{}") }}[?{{ toJson .in }}].orValue(''))
      .split(',')
  {{- end }}
  - name: trespasses_{{ $id }}
    expression: >-
      {{ $new }} == {{ $old }} ? [] :
      {{ $new }}.filter(k, !(k in {{ $old }} && {{ $old }}[k] == {{ $new }}[k]) && !(k in {{ toJson $keys }})) +
      {{ $old }}.filter(k, !(k in {{ $new }}) && !(k in {{ concat $keys (get $removals $path | default list) | toJson }})
      {{- with get $listed $path }} &&
      !({{ toJson .as }} + k in variables.listed_{{ $id }} && !k.matches('^(draino|[^/]*(kubernetes|k8s)[.]io)(/|$)'))
      {{- end }})
  {{- end }}
validations:
  {{- if .deletes }}
  - expression: >-
      request.operation == 'UPDATE' || (request.operation == 'DELETE' &&
      {{ include "draino.fence.field" (list "oldObject" "spec.unschedulable" "false") }} == true &&
      'draino/record' in {{ include "draino.fence.field" (list "oldObject" "metadata.annotations" "{}") }})
    reason: Forbidden
    message: draino may not create this, and may delete only a node that it has taken
  {{- else }}
  - expression: request.operation == 'UPDATE'
    reason: Forbidden
    message: draino may neither create nor delete this
  {{- end }}
  {{- range $path, $marks := .marks }}
  {{- $id := printf "at_%s" (replace "." "_" $path) }}
  {{- range $key, $values := $marks }}
  {{- $new := printf "variables.new_%s[%s]" $id (toJson $key) }}
  {{- $check := printf "request.operation != 'UPDATE' || !(%s in variables.new_%s) || %s in %s || (%s in variables.old_%s && variables.old_%s[%s] == %s)" (toJson $key) $id $new (toJson $values) (toJson $key) $id $id (toJson $key) $new }}
  - expression: {{ toJson $check }}
    reason: Forbidden
    message: draino may not give {{ $key }} this value
  {{- end }}
  {{- end }}
  {{- with .shared }}
  {{- $new := "variables.new_at_metadata_annotations" }}
  {{- $old := "variables.old_at_metadata_annotations" }}
  {{- $list := toJson .listedIn }}
  {{- range .keys }}
  {{- $key := toJson . }}
  {{- $wasListed := printf "%s in string(%s[?%s].orValue('')).split(',')" $key $old $list }}
  {{- $isListed := printf "%s in string(%s[?%s].orValue('')).split(',')" $key $new $list }}
  - expression: >-
      request.operation != 'UPDATE' || ({{ $key }} in {{ $old }} ?
      ({{ $key }} in {{ $new }} ?
      {{ $new }}[{{ $key }}] == {{ $old }}[{{ $key }}] && ({{ $wasListed }} || !({{ $isListed }})) :
      {{ $wasListed }}) :
      !({{ $key }} in {{ $new }}) || ({{ $new }}[{{ $key }}] == 'true' && {{ $isListed }}))
    reason: Forbidden
    message: draino may only add {{ . }} as its own, with the value true, and remove its own
  {{- end }}
  {{- end }}
  {{- range $path, $_ := $open }}
  {{- $id := printf "at_%s" (replace "." "_" $path) }}
  - expression: >-
      request.operation != 'UPDATE' || !variables.large_{{ $id }} || variables.new_{{ $id }} == variables.old_{{ $id }}
    reason: Forbidden
    message: {{ $path | default "the object" }} has more than {{ $mostKeys }} keys, too many to check what draino changes
  - expression: request.operation != 'UPDATE' || variables.large_{{ $id }} || size(variables.trespasses_{{ $id }}) == 0
    reason: Forbidden
    messageExpression: >-
      'draino may not change {{ with $path }}{{ . }}.{{ end }}' + string(variables.trespasses_{{ $id }}[0])
  {{- end }}
  {{- range $path, $own := $items }}
  {{- $isOwn := printf "each.%s in %s" $own.namedBy (toJson $own.names) }}
  {{- range $field, $value := $own.having }}
  {{- $isOwn = printf "%s && each.%s == %s" $isOwn $field (toJson $value) }}
  {{- end }}
  {{- $others := printf "filter(each, !(%s))" $isOwn }}
  - expression: >-
      request.operation != 'UPDATE' ||
      {{ include "draino.fence.field" (list "object" $path "[]") }}.{{ $others }} ==
      {{ include "draino.fence.field" (list "oldObject" $path "[]") }}.{{ $others }}
    reason: Forbidden
    message: draino may not change {{ $path }}, except for {{ join ", " $own.names }}
  {{- end }}
{{- end }}
