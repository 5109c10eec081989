# For the `salt` controllers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-salt}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-salt}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
