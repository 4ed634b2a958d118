{{/*
A role's Deployment, and its disruption budget if it has several pods. It takes a dict:
  root            $
  role            the command, and the key of its values
  metricsPort     for the metrics and the probes
  graceSeconds    how long it may take to stop
  env             optional: its own variables, as YAML
  httpPort        optional
  serviceAccount  optional: without one the pod gets no token
  autoscaled      optional: leaves the replicas to an autoscaler
*/}}
{{- define "firstcome.deployment" -}}
{{- $all := .root.Values }}
{{- $own := get $all .role }}
{{- $component := list .root .role -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "firstcome.metadata" $component | nindent 2 }}
spec:
  {{- if not .autoscaled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "firstcome.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "firstcome.selector" $component | fromYaml) (include "firstcome.roles" .root | fromYaml) ($own.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- with .serviceAccount }}
      serviceAccountName: {{ . }}
      {{- end }}
      automountServiceAccountToken: {{ not (empty .serviceAccount) }}
      # A Service's variables could be taken for settings: they start with FIRSTCOME_ too.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .graceSeconds }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- with $all.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick $own "nodeSelector" "tolerations" "affinity" "priorityClassName" "topologySpreadConstraints" }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- if not (hasKey $own "topologySpreadConstraints") }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "firstcome.selector" $component | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - name: {{ .role }}
          {{- if $all.image.digest }}
          image: {{ printf "%s@%s" $all.image.repository $all.image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $all.image.repository ($all.image.tag | default .root.Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ $all.image.pullPolicy }}
          args: [{{ .role }}]
          env:
            {{- include "firstcome.storeEnv" .root | nindent 12 }}
            {{- with .env }}
            {{- trim . | nindent 12 }}
            {{- end }}
            {{- with concat $all.extraEnv ($own.extraEnv | default list) }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            {{- with .httpPort }}
            - {name: http, containerPort: {{ . }}}
            {{- end }}
            - {name: metrics, containerPort: {{ .metricsPort }}}
          # Probes use the metrics port, which clients cannot saturate, and tolerate a busy pod.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml $own.resources | nindent 12 }}
          {{- include "firstcome.containerSecurity" . | nindent 10 }}
          {{- with $all.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $all.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- if or .autoscaled (gt (int $own.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "firstcome.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "firstcome.selector" $component | nindent 6 }}
{{- end }}
{{- end }}
