# For SaltCluster and SaltClusterAction. Deleting is for the time to live.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-clusters}
rules:
  # hack/kinds: operator-rules salt-clusters
  - {apiGroups: [lastop.dev], resources: [saltclusteractions], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [lastop.dev], resources: [saltclusteractions/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [saltclusters], verbs: [get, list, watch, patch]}
  - {apiGroups: [lastop.dev], resources: [saltclusters/status], verbs: [patch]}
  # hack/kinds: end
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-salt-clusters}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-salt-clusters}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
