{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "firstcome.metadata" (list $ "roles") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "firstcome.roles" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      {{- with .studentsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- with .metricsFrom }}
    - ports: [{port: metrics}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if $.Values.evaluation.enabled }}
{{- range $store := list "postgres" "redis" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "firstcome.metadata" (list $ $store) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "firstcome.selector" (list $ $store) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ $store }}}]
      from:
        - podSelector:
            matchLabels:
              {{- include "firstcome.roles" $ | nindent 14 }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
