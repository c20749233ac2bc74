{{/*
As JSON: Alertmanager's `url`, from extraArgs or else alertmanagerUrl; the `secretName` and `secretKey` to read it from,
if any; whether the chart `makesSecret`; and the `otherArgs` of extraArgs.
*/}}
{{- define "draino.alertmanager" }}
{{- $url := .Values.alertmanagerUrl | default "" }}
{{- $others := list }}
{{- $urlIsNext := false }}
{{- range include "draino.extraArgs" .Values.extraArgs | fromYamlArray }}
{{- if or $urlIsNext (hasPrefix "--alertmanager-url=" .) }}
{{- $url = trimPrefix "--alertmanager-url=" . }}
{{- $urlIsNext = false }}
{{- else if eq . "--alertmanager-url" }}
{{- $urlIsNext = true }}
{{- else }}
{{- $others = append $others . }}
{{- end }}
{{- end }}
{{- if $urlIsNext }}
{{- fail "extraArgs holds --alertmanager-url with no address" }}
{{- end }}
{{- $found := dict "url" $url "otherArgs" $others }}
{{- $own := .Values.alertmanager | default dict }}
{{- if and $own.secretName $url }}
{{- fail "set alertmanagerUrl or alertmanager.secretName, not both" }}
{{- else if $own.secretName }}
{{- $found = merge $found (dict "secretName" $own.secretName "secretKey" ($own.secretKey | default "url")) }}
{{- else if regexMatch "[@?#]" $url }}{{/* A user, a query or a fragment may each be a credential. */}}
{{- $name := printf "%s-alertmanager" (include "draino.fullname" .) }}
{{- $found = merge $found (dict "secretName" $name "secretKey" "url" "makesSecret" true) }}
{{- end }}
{{- toJson $found }}
{{- end }}
