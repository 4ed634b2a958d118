# Turns every option on, over the evaluation values.
image:
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullSecrets: [registry]
kafka: {secret: kafka}
tokens: {oidcIssuer: "https://login.example.edu", studentClaim: student_id}
watchNamespaces: [courses, events]
operator:
  replicas: 2
  priorityClassName: ""
  topologySpreadConstraints: []
issuer:
  drainSeconds: 40
  maxConnections: 1000000
  podLabels: {team: registrar}
  podAnnotations: {example.edu/note: "1"}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: dedicated, operator: Exists}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: registrar}}}
  extraEnv: [{name: FIRSTCOME_RATE_LIMIT, value: "5"}]
notifier:
  replicas: 2
  email: {secret: smtp, from: "Registrar <seats@example.edu>"}
  fcm: {secret: fcm}
  webhook: {secret: hook}
  kafka: {secret: topic}
extraEnv: [{name: PGSSLROOTCERT, value: /etc/ca/ca.crt}]
extraVolumes: [{name: ca, secret: {secretName: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/ca, readOnly: true}]
service: {type: NodePort, nodePort: 30080, annotations: {example.edu/note: "1"}}
ingress: {enabled: true, className: traefik, host: seats.example.edu, tlsSecret: seats, annotations: {example.edu/note: "1"}}
httpRoute: {enabled: true, parentRefs: [{name: campus}], hostnames: [seats.example.edu]}
autoscaling: {enabled: true}
networkPolicy:
  enabled: true
  studentsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]
monitoring:
  serviceMonitor: true
  alerts: true
  dashboard: true
  labels: {release: prometheus}
  runbookURL: https://wiki.example.edu/firstcome
evaluation:
  postgres: {storageClassName: fast}
