{{- define "firstcome.storePod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
# Both images have an account of this number.
securityContext:
  runAsNonRoot: true
  runAsUser: 999
  runAsGroup: 999
  fsGroup: 999
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}
{{- with .Values.evaluation }}
{{- if .enabled }}
{{- range $store, $port := dict "postgres" 5432 "redis" 6379 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "firstcome.metadata" (list $ $store) | nindent 2 }}
spec:
  selector:
    {{- include "firstcome.selector" (list $ $store) | nindent 4 }}
  ports:
    - {name: {{ $store }}, port: {{ $port }}}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "firstcome.metadata" (list $ "postgres") | nindent 2 }}
spec:
  serviceName: {{ include "firstcome.name" $ }}-postgres
  selector:
    matchLabels:
      {{- include "firstcome.selector" (list $ "postgres") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "firstcome.selector" (list $ "postgres") | nindent 8 }}
    spec:
      {{- include "firstcome.storePod" $ | nindent 6 }}
      containers:
        - name: postgres
          image: {{ .postgres.image | quote }}
          env:
            - {name: POSTGRES_USER, value: firstcome}
            - {name: POSTGRES_DB, value: firstcome}
            {{- include "firstcome.secretEnv" (list "POSTGRES_PASSWORD" .secret "postgres-password") | nindent 12 }}
          ports:
            - {name: postgres, containerPort: 5432}
          # Over TCP, because the server that sets the database up listens on its socket only.
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --username=firstcome]}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          {{- include "firstcome.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  # The volume outlives the release, and the next one of the same name takes it up.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .postgres.storageClassName }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .postgres.storage | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "firstcome.metadata" (list $ "redis") | nindent 2 }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "firstcome.selector" (list $ "redis") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "firstcome.selector" (list $ "redis") | nindent 8 }}
    spec:
      {{- include "firstcome.storePod" $ | nindent 6 }}
      containers:
        - name: redis
          image: {{ .redis.image | quote }}
          # Nothing is saved: a gate that is lost is rebuilt from the ledger.
          args: [redis-server, --requirepass, $(REDIS_PASSWORD), --save, "", --maxmemory, 192mb, --maxmemory-policy, volatile-lru]
          env:
            {{- include "firstcome.secretEnv" (list "REDIS_PASSWORD" .secret "redis-password") | nindent 12 }}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 384Mi}
          {{- include "firstcome.containerSecurity" $ | nindent 10 }}
{{- end }}
{{- end }}
