{{- if include "draino.maintenanceLeases.taken" . }}
{{- $namespace := include "draino.maintenanceLeases.namespace" . }}
{{- $name := printf "%s.%s.maintenance-leases" (include "draino.fullname" .) .Release.Namespace }}
{{- if .Values.rbac.create }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "draino.labels" . | nindent 4 }}
{{- include "draino.binding" (dict "root" . "kind" "Role" "name" $name) }}
{{- end }}
{{- if include "draino.fenced" . }}
{{- $user := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "draino.serviceAccountName" .) }}
{{- $lease := include "draino.leaseName" . }}
{{- $holder := printf "%s/%s" .Release.Namespace $lease | toJson }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "draino.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ $namespace | quote }}}
    resourceRules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [leases]
  matchConditions:
    - name: by-draino
      expression: request.userInfo.username == {{ toJson $user }}
    {{- if eq $namespace .Release.Namespace }}
    - name: not-for-its-election
      expression: {{ printf "!(request.name in %s)" (list $lease (printf "%s-rolls" $lease) | toJson) | quote }}
    {{- end }}
  variables:
    - name: new
      expression: {{ include "draino.fence.field" (list "object" "spec" "{}") | quote }}
    - name: old
      expression: {{ include "draino.fence.field" (list "oldObject" "spec" "{}") | quote }}
    - name: owners
      expression: {{ include "draino.fence.field" (list "object" "metadata.ownerReferences" "[]") | quote }}
  validations:
    - expression: request.operation != 'DELETE' || variables.old.?holderIdentity.orValue('') == {{ $holder }}
      reason: Forbidden
      message: draino may delete only a Lease that it holds
    - expression: >-
        request.operation == 'DELETE' ||
        (size(variables.owners) == 1 && variables.owners[0].kind == 'Node' &&
        object.metadata.name == 'node-' + variables.owners[0].name && !has(object.metadata.finalizers))
      reason: Forbidden
      message: draino may write only a node's Lease, which that node owns
    - expression: >-
        request.operation == 'DELETE' ||
        (variables.new.?holderIdentity.orValue('') == {{ $holder }} && has(variables.new.renewTime) &&
        variables.new.?leaseDurationSeconds.orValue(0) <= 600)
      reason: Forbidden
      message: draino may hold a Lease only in its own name, and for 10 min at a time
    # Admission has no clock, so this goes by the time that the new Lease gives.
    - expression: >-
        request.operation != 'UPDATE' || variables.old.?holderIdentity.orValue('') == {{ $holder }} ||
        !has(variables.old.renewTime) || !has(variables.old.leaseDurationSeconds) ||
        timestamp(variables.new.renewTime) < timestamp(variables.old.renewTime) ||
        timestamp(variables.new.renewTime) >=
        timestamp(variables.old.renewTime) + duration(string(variables.old.leaseDurationSeconds) + 's') - duration('1ms')
      reason: Forbidden
      message: draino may not take a Lease that someone else holds
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "draino.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
