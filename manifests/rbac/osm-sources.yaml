# For the sources of an OsmRepository.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-osm-sources}
rules:
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories], verbs: [get, list, watch]}
  # The push webhook sets the annotation lastop.dev/reconcile-at.
  - {apiGroups: [lastop.dev], resources: [osmrepositories], verbs: [list, watch, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-osm-sources}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-osm-sources}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
