# For the `osm` controllers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-osm}
rules:
  # hack/kinds: operator-rules osm
  - {apiGroups: [lastop.dev], resources: [osmnetworkservices], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [lastop.dev], resources: [osmnetworkservices/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [osmpackages], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [lastop.dev], resources: [osmpackages/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [osmrepositories], verbs: [get, list, watch, patch]}
  - {apiGroups: [lastop.dev], resources: [osmrepositories/status], verbs: [patch]}
  # hack/kinds: end
  # To tell whether a service goes with its whole namespace, and for kube-system's UID.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-osm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-osm}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
