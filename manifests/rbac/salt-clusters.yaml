# For SaltCluster and SaltClusterAction.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-clusters}
rules:
  - {apiGroups: [lastop.dev], resources: [saltclusters], verbs: [get, list, watch, patch]}
  # Deleting is for the time to live.
  - {apiGroups: [lastop.dev], resources: [saltclusteractions], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [lastop.dev], resources: [saltclusters/status, saltclusteractions/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-salt-clusters}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-salt-clusters}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
