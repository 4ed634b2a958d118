apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: firstcome-leader
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [firstcome-operator]
    verbs: [get, update]
  # The election announces a new leader through the core API.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
