# For the `salt` controllers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt}
rules:
  - {apiGroups: [lastop.dev], resources: [saltmasters], verbs: [get, list, watch, patch]}
  # Deleting is for the time to live.
  - {apiGroups: [lastop.dev], resources: [saltorchestrations], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [lastop.dev], resources: [saltmasters/status, saltorchestrations/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-salt}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-salt}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
