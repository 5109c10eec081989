# Roles for people. The first two join Kubernetes' own view, edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastop-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - apiGroups: [lastop.dev]
    resources: [osmnetworkservices, osmpackages, osmrepositories, servicebindings, serviceinstances]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastop-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - apiGroups: [lastop.dev]
    resources: [osmnetworkservices, osmrepositories, servicebindings, serviceinstances]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# The Salt kinds mean root on minions, so these two are only ever bound by hand.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-view}
rules:
  - apiGroups: [lastop.dev]
    resources: [saltclusteractions, saltclusters, saltmasters, saltorchestrations]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-edit}
rules:
  - apiGroups: [lastop.dev]
    resources: [saltclusteractions, saltclusters, saltmasters, saltorchestrations]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Offerings belong to no namespace, and whoever may order a service has to see them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-marketplace}
rules:
  - {apiGroups: [lastop.dev], resources: [serviceofferings], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-marketplace}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-marketplace}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
