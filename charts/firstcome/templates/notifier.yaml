{{- define "firstcome.notifierEnv" }}
{{- with .Values.notifier }}
{{- if .email.secret }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_SMTP" .email.secret .email.key) }}
- name: FIRSTCOME_MAIL_FROM
  value: {{ .email.from | quote }}
{{- end }}
{{- if .fcm.secret }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_FCM_CREDENTIALS" .fcm.secret .fcm.key) }}
{{- end }}
{{- if .webhook.secret }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_WEBHOOK" .webhook.secret .webhook.key) }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_WEBHOOK_SECRET" .webhook.secret .webhook.signingKey) }}
{{- end }}
{{- if .kafka.secret }}
{{ include "firstcome.secretEnv" (list "FIRSTCOME_NOTIFY_KAFKA" .kafka.secret .kafka.key) }}
{{- end }}
{{- end }}
{{- with .Values.page.publicURL }}
- name: FIRSTCOME_PUBLIC_URL
  value: {{ . | quote }}
{{- end }}
{{- end -}}
{{- with .Values.notifier }}
{{- if or .email.secret .fcm.secret .webhook.secret .kafka.secret }}
{{ include "firstcome.deployment" (dict
  "root" $ "role" "notifier" "metricsPort" 9092 "graceSeconds" 40 "env" (include "firstcome.notifierEnv" $)) }}
{{- end }}
{{- end }}
