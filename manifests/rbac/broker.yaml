# For the broker API.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-broker}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-broker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-broker}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
