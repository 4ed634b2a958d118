{{/* Short enough for every suffix, and for the labels that a StatefulSet derives from its name. */}}
{{- define "firstcome.name" -}}
{{- ternary .Release.Name (printf "%s-firstcome" .Release.Name) (contains "firstcome" .Release.Name) | trunc 43 | trimSuffix "-" -}}
{{- end }}

{{/* Cluster-wide names carry the namespace, so that releases of one name do not collide. */}}
{{- define "firstcome.clusterName" -}}
{{- $name := include "firstcome.name" . -}}
{{- ternary $name (printf "%s-%s" $name .Release.Namespace) (eq $name .Release.Namespace) -}}
{{- end }}

{{- define "firstcome.labels" -}}
app.kubernetes.io/name: firstcome
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* This and the next take (list $ COMPONENT). */}}
{{- define "firstcome.selector" -}}
{{ include "firstcome.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "firstcome.metadata" -}}
name: {{ include "firstcome.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "firstcome.selector" . | nindent 2 }}
{{- end }}

{{/* Selects the pods of every role, and not the evaluation stores. */}}
{{- define "firstcome.roles" -}}
{{ include "firstcome.labels" . }}
firstcome.dev/role: "true"
{{- end }}

{{/* Takes (list VARIABLE SECRET KEY). */}}
{{- define "firstcome.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end }}

{{- define "firstcome.storeEnv" -}}
{{- $name := include "firstcome.name" . }}
{{- with .Values }}
{{- if .evaluation.enabled -}}
{{ include "firstcome.secretEnv" (list "POSTGRES_PASSWORD" .evaluation.secret "postgres-password") }}
{{ include "firstcome.secretEnv" (list "REDIS_PASSWORD" .evaluation.secret "redis-password") }}
- name: FIRSTCOME_POSTGRES
  value: postgres://firstcome:$(POSTGRES_PASSWORD)@{{ $name }}-postgres:5432/firstcome?sslmode=disable
- name: FIRSTCOME_REDIS
  value: redis://:$(REDIS_PASSWORD)@{{ $name }}-redis:6379
{{- else -}}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_POSTGRES" .postgres.secret .postgres.key) }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_REDIS" .redis.secret .redis.key) }}
{{- end }}
{{- if .kafka.secret }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_KAFKA" .kafka.secret .kafka.key) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "firstcome.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
