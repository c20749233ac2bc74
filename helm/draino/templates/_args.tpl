{{/*
List items for one flag, given as (list NAME VALUE). True is the bare flag, a list repeats the flag, and false or null
is left out: every switch is off by default, and the service refuses --dry-run=false and --skip-drain=false.
*/}}
{{- define "draino.flag" }}
{{- $name := index . 0 }}
{{- $value := index . 1 }}
{{- if kindIs "slice" $value }}
{{- range $value }}{{ include "draino.flag" (list $name .) }}{{ end }}
{{- else if kindIs "bool" $value }}
{{- if $value }}
- {{ printf "--%s" $name | quote }}
{{- end }}
{{- else if not (kindIs "invalid" $value) }}
- {{ printf "--%s=%s" $name (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- end }}
{{- end }}

{{/* Flags for a map of values: each key in kebab case, unless it is in this list, generated from src/policy/keys.cpp. */}}
{{- define "draino.flags" }}
{{- $policyFlags := dict
  "nodeSelector" "node-selector"
  "nodeLabels" "node-label"
  "nodeLabelExpr" "node-label-expr"
  "taints" "taint"
  "heartbeatTimeout" "heartbeat-timeout"
  "roll" "roll"
  "maxNodeAge" "max-node-age"
  "outdated" "outdated"
  "notices" "notices"
  "planned" "planned"
  "after" "after"
  "finishBy" "finish-by"
  "protectedPodAnnotations" "protected-pod-annotation"
  "protectedPods" "protected-pod"
  "maxGracePeriod" "max-grace-period"
  "evictDaemonSetPods" "evict-daemonset-pods"
  "evictStatefulSetPods" "evict-statefulset-pods"
  "evictEmptyDirPods" "evict-emptydir-pods"
  "evictUnreplicatedPods" "evict-unreplicated-pods"
  "scratchVolumes" "scratch-volume"
  "skipDrain" "skip-drain"
  "drainBuffer" "drain-buffer"
  "maxConcurrentDrains" "max-concurrent-drains"
  "maxCordoned" "max-cordoned"
  "windows" "window"
  "holdOnAlerts" "hold-on-alert"
  "uncordonAfter" "uncordon-after"
  "forceDeleteAfter" "force-delete-after"
  "capacityCheck" "capacity-check"
  "afterDrain" "after-drain"
  "settleTimeout" "settle-timeout"
  "maxFailed" "max-failed"
  "canary" "canary"
  "waveLabel" "wave-label"
  "soak" "soak"
  "waitForJobs" "wait-for-jobs"
  "quarantine" "quarantine"
  "excludeFromLoadBalancers" "exclude-from-load-balancers"
  "loadBalancerDelay" "load-balancer-delay"
  "recyclePods" "recycle-pod"
}}
{{- range $key, $value := . }}
{{- if and (eq $key "capacityCheck") (not $value) }}{{/* Helm reads a bare off as false. */}}
{{- $value = "off" }}
{{- end }}
{{- include "draino.flag" (list (get $policyFlags $key | default (kebabcase $key)) $value) }}
{{- end }}
{{- end }}

{{/* extraArgs as list items. In a map, a key with no value is a bare flag. */}}
{{- define "draino.extraArgs" }}
{{- if kindIs "map" . }}
{{- range $name, $value := . }}
{{- if or (kindIs "invalid" $value) (eq (toString $value) "") }}
{{- include "draino.flag" (list $name true) }}
{{- else if kindIs "bool" $value }}
{{- include "draino.flag" (list $name (or $value "false")) }}
{{- else }}
{{- include "draino.flag" (list $name $value) }}
{{- end }}
{{- end }}
{{- else }}
{{- range . }}
- {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Stops the install for an extra argument that the service would refuse, or that the role or the probes rely on. */}}
{{- define "draino.checkExtraArgs" }}
{{- $owned := dict
  "--action" "set actions, which also grants the rights"
  "--alertmanager-url-file" "set alertmanager.secretName, which also mounts the file"
  "--allow-pod-patch" "set allowPodPatch, which also grants the rights"
  "--config-name" "set configName"
  "--leader-election-token-name" "set leaderElection.tokenName"
  "--listen" "the probes need port 10002"
  "--maintenance-lease-namespace" "set maintenanceLeases, which also grants the rights"
  "--namespace" "it is the release's namespace"
  "--webhook-url-file" "set webhook.secretName, which also mounts the file"
}}
{{- range $argument := include "draino.extraArgs" . | fromYamlArray }}
{{- $name := splitList "=" $argument | first }}
{{- if regexMatch "://[^/\\s]*@|^--master=.*@" $argument }}
{{- fail "extraArgs cannot hold an address with a user or a password, but for Alertmanager's: it would stand in the Deployment" }}
{{- end }}
{{- if hasKey $owned $name }}
{{- fail (printf "extraArgs cannot hold %s: %s" $name (get $owned $name)) }}
{{- end }}
{{- if regexMatch "^--(dry-run|skip-drain)=(?i:false)$" $argument }}
{{- fail (printf "extraArgs holds %s, which turned that mode on in planetlabs/draino: remove it to turn the mode off, or give plain %s to keep it on" $argument $name) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "draino.args" }}
{{- $limits := .Values.clusterLimits | default dict }}
{{- $election := .Values.leaderElection }}
{{- $alertmanager := include "draino.alertmanager" . | fromJson }}
{{- $leases := include "draino.maintenanceLeases.namespace" . }}
{{- include "draino.checkExtraArgs" $alertmanager.otherArgs }}
{{- if and (.Values.defaults | default dict).holdOnAlerts (not $alertmanager.url) (not $alertmanager.secretName) }}
{{- fail "defaults.holdOnAlerts needs an alertmanagerUrl, or alertmanager.secretName" }}
{{- end }}
{{- include "draino.flags" (dict
  "action" (include "draino.actions" . | fromJsonArray)
  "alertmanagerUrl" (empty $alertmanager.secretName | ternary $alertmanager.url "" | default false)
  "alertmanagerUrlFile" (empty $alertmanager.secretName | ternary false "/etc/draino/alertmanager/url")
  "alertmanagerWarmUp" .Values.alertmanagerWarmUp
  "allowForceDelete" .Values.allowForceDelete
  "allowPodPatch" .Values.allowPodPatch
  "clusterMaxConcurrentDrains" $limits.maxConcurrentDrains
  "clusterMaxCordoned" $limits.maxCordoned
  "configName" .Values.configName
  "defaultAllowedNodes" (.Values.defaultAllowedNodes | default false)
  "dryRun" .Values.dryRun
  "finishLimit" .Values.finishLimit
  "handshakeLimit" .Values.handshakeLimit
  "leaderElectionLeaseDuration" $election.leaseDuration
  "leaderElectionRenewDeadline" $election.renewDeadline
  "leaderElectionRetryPeriod" $election.retryPeriod
  "leaderElectionTokenName" (include "draino.leaseName" .)
  "listen" ":10002"
  "maintenanceLeaseNamespace" (eq $leases "medik8s-leases" | ternary false $leases)
  "maxAllowedNodes" (.Values.maxAllowedNodes | default false)
  "namespace" .Release.Namespace
  "protectionLimit" .Values.protectionLimit
  "surgeTimeout" .Values.surgeTimeout
  "volumeDetachTimeout" .Values.volumeDetachTimeout
  "webhookUrlFile" (empty .Values.webhook.secretName | ternary false "/etc/draino/webhook/url")
) }}
{{- include "draino.flags" (omit $limits "maxConcurrentDrains" "maxCordoned") }}
{{- include "draino.flags" .Values.defaults }}
{{- include "draino.flags" .Values.platformPolicy }}
{{- include "draino.extraArgs" $alertmanager.otherArgs }}
{{- range .Values.conditions }}
- {{ quote . }}
{{- end }}
{{- end }}
