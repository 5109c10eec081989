# For the `catalog` controllers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-catalog}
rules:
  - {apiGroups: [lastop.dev], resources: [servicebundles], verbs: [get, list, watch]}
  - {apiGroups: [lastop.dev], resources: [servicebrokers], verbs: [get, list, watch, patch]}
  - apiGroups: [lastop.dev]
    resources: [serviceofferings]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [lastop.dev]
    resources: [servicebrokers/status, servicebundles/status, serviceofferings/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-catalog}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-catalog}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
---
# Offerings are cluster-scoped, so no role in a namespace can show them to its tenants. They hold
# nothing secret. Bind this role to fewer people to hide the catalog.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-catalog-reader}
rules:
  - {apiGroups: [lastop.dev], resources: [serviceofferings], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-catalog-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-catalog-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:authenticated'}
