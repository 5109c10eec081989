# For the `catalog` controllers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-catalog}
rules:
  # hack/kinds: operator-rules catalog
  - {apiGroups: [lastop.dev], resources: [servicebrokers], verbs: [get, list, watch, patch]}
  - {apiGroups: [lastop.dev], resources: [servicebrokers/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [servicebundles], verbs: [get, list, watch]}
  - {apiGroups: [lastop.dev], resources: [servicebundles/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [serviceofferings], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [lastop.dev], resources: [serviceofferings/status], verbs: [patch]}
  # hack/kinds: end
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-catalog}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-catalog}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
