apiVersion: v1
kind: ServiceAccount
metadata: {name: lastop, namespace: lastop-system}
---
# What every controller needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop}
rules:
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # Secrets are read by name. Those that lastop has labelled are watched, as metadata only, and one
  # that a cleanup will need gets a finalizer; operator-policy.yaml allows no other patch.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, patch]}
  # For --watch-namespace-selector.
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
---
# In its own namespace: the Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: lastop, namespace: lastop-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lastop, namespace: lastop-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lastop}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
