# For the `salt` controllers. Deleting is for the time to live.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt}
rules:
  # hack/kinds: operator-rules salt
  - {apiGroups: [lastop.dev], resources: [saltmasters], verbs: [get, list, watch, patch]}
  - {apiGroups: [lastop.dev], resources: [saltmasters/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [saltorchestrations], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [lastop.dev], resources: [saltorchestrations/status], verbs: [patch]}
  # hack/kinds: end
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-salt}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-salt}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
