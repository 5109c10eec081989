# For SaltCluster and SaltClusterAction.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-clusters}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-salt-clusters}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-salt-clusters}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
