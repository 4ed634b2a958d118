{{- $job := printf "%s-metrics" (include "firstcome.name" .) -}}
# Apart from the students' Service, so that exposing that one never exposes the metrics.
apiVersion: v1
kind: Service
metadata:
  {{- include "firstcome.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "firstcome.roles" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
{{- with .Values.monitoring }}
{{- if .serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "firstcome.metadata" (list $ "metrics") | nindent 2 }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "firstcome.selector" (list $ "metrics") | nindent 6 }}
  endpoints:
    # honorLabels keeps a campaign's own namespace on its series.
    - {port: metrics, interval: 15s, honorLabels: true}
{{- end }}
{{- if .alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "firstcome.metadata" (list $ "alerts") | nindent 2 }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "firstcome-metrics" $job | replace "docs/monitoring.md" .runbookURL | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "firstcome.metadata" (list $ "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  firstcome.json: |
    {{- $.Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
